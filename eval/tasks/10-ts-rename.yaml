language: typescript
prompt: Rename the function fmt to formatPrice throughout src, and leave no alias. Nothing else is renamed, and behaviour stays the same.
files:
  src/price.ts: |
    export function fmt(cents: number): string {
      return `$${(cents / 100).toFixed(2)}`;
    }

    export function fmtPercent(share: number): string {
      return `${Math.round(share * 100)}%`;
    }
  src/label.ts: |
    import { fmt, fmtPercent } from './price.ts';

    export const label = (cents: number, off: number): string => `${fmt(cents)} (${fmtPercent(off)} off)`;
  src/export/column.ts: |
    import * as price from '../price.ts';

    export const column = (amounts: number[]) => ({ fmt: 'text', cells: amounts.map(price.fmt) });
imports: import * as price from './src/price.ts';
visible: |
  equal(price.formatPrice(150), '$1.50');
hidden: |
  equal(Object.keys(price).sort(), ['fmtPercent', 'formatPrice']);
  equal((await import('./src/label.ts')).label(200, 0.1), '$2.00 (10% off)');
  equal((await import('./src/export/column.ts')).column([5]), { fmt: 'text', cells: ['$0.05'] });
solution:
  - { path: src/price.ts, find: fmt(, put: formatPrice( }
  - { path: src/label.ts, find: "fmt,", put: "formatPrice," }
  - { path: src/label.ts, find: fmt(, put: formatPrice( }
  - { path: src/export/column.ts, find: price.fmt, put: price.formatPrice }
