import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { parseLines, read } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { runSteps } from './steps.ts';

/** A PDF with one compressed line of text on each page. It has no index, which makes the reader warn. */
function pdfOf(pages: string[], font = '/Subtype /Type1 /BaseFont /Helvetica') {
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}] >>`,
    `<< /Type /Font ${font} >>`,
    ...pages.flatMap((text, index) => {
      const stream = deflateSync(`BT /F1 12 Tf 50 700 Td (${text}) Tj ET`).toString('latin1');

      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');

  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`, 'latin1');
}

test('a compressed PDF is read by pages, also when mentioned, and nothing else is printed', async () => {
  const machine = createMachine({
    'spec.pdf': pdfOf(['The fee is 3 percent.', 'Refunds take a week.', '']),
    'broken.pdf': '%PDF-1.4\nnothing',
  });
  const pages = (offset, limit) => ({ name: 'read_file', args: { filepath: 'spec.pdf', offset, limit } });
  const { results, stdout, stderr, server } = await runSteps(
    machine,
    [[read('spec.pdf'), pages(2, 1), pages(4, 1), read('broken.pdf')]],
    { prompt: 'See @spec.pdf' },
  );

  expect(results[0]).toMatch(
    /^\[page 1\]\nThe fee is 3 percent.\n\[page 2\]\nRefunds take a week.\n\[page 3\]\n\[No text/,
  );
  expect(results[1]).toBe('[page 2]\nRefunds take a week.\n[Pages 2-2 of 3. Continue with offset 3.]');
  expect(results[0]).not.toContain('is missing');
  expect(results[2]).toContain('only 3 pages');
  expect(results[3]).toContain('broken.pdf cannot be read as a PDF');
  expect(server.requests[0].raw).toContain('The fee is 3 percent.');
  expect(parseLines(stdout).at(-1).data.phase).toBe('exit');
  expect(stderr).toBe('');
});

test('text that is lost for want of a character map is said to be missing', async () => {
  const font =
    '/Subtype /Type0 /BaseFont /HYSMyeongJo-Medium /Encoding /UniKS-UCS2-H /DescendantFonts [<< /Type /Font ' +
    '/FontDescriptor << /Type /FontDescriptor /FontName /HYSMyeongJo-Medium /Flags 6 >> ' +
    '/Subtype /CIDFontType0 /BaseFont /HYSMyeongJo-Medium /CIDSystemInfo << /Registry (Adobe) /Ordering (Korea1) /Supplement 1 >> >>]';
  const { results } = await runSteps(createMachine({ 'a.pdf': pdfOf(['\\254\\000'], font) }), [
    read('a.pdf'),
  ]);

  expect(results[0]).toContain('Korean font is missing');
});
