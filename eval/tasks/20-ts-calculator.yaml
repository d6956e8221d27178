language: typescript
prompt: Add ^ for powers and a unary minus to the calculator. ^ groups to the right and binds tighter than a minus before it, so -2^2 is -4, and an exponent may be negative. Users also report that 8-3-2 gives 7, and that rubbish such as "2 3" or "2 $" gives an answer where it should throw a SyntaxError.
files:
  src/tokens.ts: |
    export function tokenize(text: string): string[] {
      return text.match(/\d+(\.\d+)?|[-+*/()]/g) ?? [];
    }
  src/calculate.ts: |
    import { tokenize } from './tokens.ts';

    export function calculate(text: string): number {
      const tokens = tokenize(text);
      const take = (token: string) => tokens[0] === token && tokens.shift();

      function atom(): number {
        if (take('(')) {
          const value = sum();

          if (!take(')')) throw new SyntaxError('Expected )');

          return value;
        }

        if (!/^\d/.test(tokens[0] ?? '')) throw new SyntaxError('Expected a number');

        return Number(tokens.shift());
      }

      function product(): number {
        const left = atom();

        return take('*') ? left * product() : take('/') ? left / product() : left;
      }

      function sum(): number {
        const left = product();

        return take('+') ? left + sum() : take('-') ? left - sum() : left;
      }

      return sum();
    }
imports: import { calculate } from './src/calculate.ts';
visible: |
  equal(['2^3', '8-3-2'].map((text) => calculate(text)), [8, 3]);
hidden: |
  equal(['2^3^2', '-2^2', '(-2)^2', '2^-1', '3*-2', '1 - -1'].map((text) => calculate(text)), [512, -4, 4, 0.5, -6, 2]);
  equal(['8/4/2', '8/4*2', '8-3+2', '1+2*3^2'].map((text) => calculate(text)), [1, 4, 7, 19]);
  for (const text of ['2 3', '2 $', '(1', '1)', '', '2^']) throws(() => calculate(text), SyntaxError);
solution:
  - { path: src/tokens.ts, find: "[-+*/()]", put: \S }
  - path: src/calculate.ts
    find: |-
      function product(): number {
          const left = atom();

          return take('*') ? left * product() : take('/') ? left / product() : left;
    put: |-
      function power(): number {
          if (take('-')) return -power();

          const base = atom();

          return take('^') ? base ** power() : base;
        }

        function product(left = power()): number {
          return take('*') ? product(left * power()) : take('/') ? product(left / power()) : left;
  - path: src/calculate.ts
    find: |-
      function sum(): number {
          const left = product();

          return take('+') ? left + sum() : take('-') ? left - sum() : left;
    put: |-
      function sum(left = product()): number {
          return take('+') ? sum(left + product()) : take('-') ? sum(left - product()) : left;
  - path: src/calculate.ts
    find: return sum();
    put: |-
      const result = sum();

        if (tokens.length > 0) throw new SyntaxError(`Unexpected ${tokens[0]}`);

        return result;
