language: typescript
prompt: The function add in src/add.ts subtracts its arguments. Make it add them.
files:
  src/add.ts: |
    export function add(first: number, second: number): number {
      return first - second;
    }
imports: import { add } from './src/add.ts';
visible: |
  equal(add(2, 2), 4);
hidden: |
  equal(add(3, 4), 7);
  equal(add(-1, 0.5), -0.5);
solution:
  - { path: src/add.ts, find: first - second, put: first + second }
