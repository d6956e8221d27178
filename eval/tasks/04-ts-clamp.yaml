language: typescript
prompt: Add an exported function clamp(value, low, high) to src/numbers.ts. It returns the number from low to high that is nearest to value. Keep what the file already exports.
files:
  src/numbers.ts: |
    export function square(value: number): number {
      return value * value;
    }
imports: import { clamp, square } from './src/numbers.ts';
visible: |
  equal(clamp(12, 0, 10), 10);
hidden: |
  equal([clamp(-4, 1, 10), clamp(5, 1, 10)], [1, 5]);
  equal(square(3), 9);
solution:
  - path: src/numbers.ts
    find: export function square
    put: |-
      export function clamp(value: number, low: number, high: number): number {
        return Math.min(Math.max(value, low), high);
      }

      export function square
