language: typescript
prompt: Make parseCsv in src/csv.ts handle quoted fields, which may hold commas, line breaks and doubled quotes. Rows end in LF or CRLF, a final line ending adds no row, and an empty text has no rows. Drop a leading byte order mark. Throw on a quote that is never closed.
files:
  src/csv.ts: |
    export function parseCsv(text: string): string[][] {
      return text.split('\n').map((line) => line.split(','));
    }
imports: import { parseCsv } from './src/csv.ts';
visible: |
  equal(parseCsv('a,"b,c"'), [['a', 'b,c']]);
hidden: |
  equal(parseCsv('\uFEFF"say ""hi""","x\r\ny"\r\n이름,\r\n'), [['say "hi"', 'x\r\ny'], ['이름', '']]);
  equal([parseCsv(''), parseCsv('""'), parseCsv('a,')], [[], [['']], [['a', '']]]);
  throws(() => parseCsv('a,"b'));
solution:
  - path: src/csv.ts
    put: |
      export function parseCsv(text: string): string[][] {
        const field = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n|$)/y;
        const rows: string[][] = [];
        let row: string[] = [];

        field.lastIndex = text.startsWith('\uFEFF') ? 1 : 0;

        while (field.lastIndex < text.length || row.length > 0) {
          const match = field.exec(text);

          if (!match) {
            throw new Error('A quote is misplaced or never closed.');
          }

          row.push(match[1]?.replaceAll('""', '"') ?? match[2]);

          if (match[3] !== ',') {
            rows.push(row);
            row = [];
          }
        }

        return rows;
      }
