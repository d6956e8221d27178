import { expect, test } from 'vitest';
import { toMarkdown } from '../../../src/features/web/markdown.ts';

const PROSE = `<p>${'A sentence of an article, with some commas, that goes on. '.repeat(8)}</p>`;
const convert = (html: string) => toMarkdown(html, 'https://example.com/docs/page');

test('links and images become absolute, and inline data is left out', () => {
  const page =
    '<base href="/v2/"><a href="a_b">a_b[0]</a> <img alt="x" src="../x.png"><img src="data:image/png;base64,AA">';

  expect(convert(page)).toBe('[a_b[0]](https://example.com/v2/a_b) ![x](https://example.com/x.png)');
});

test.each([
  [
    '<pre><code class="language-ts">if (a &lt; b) {\n  go();\n}\n</code></pre>',
    '```ts\nif (a < b) {\n  go();\n}\n```',
  ],
  ['<pre><span>a</span><br><span>  b</span></pre>', '```\na\n  b\n```'],
  ['<pre><div>a</div><div>  b</div></pre>', '```\na\n  b\n```'],
  ['<pre>```\nx\n```</pre>', '````\n```\nx\n```\n````'],
  ['<table><tr><td>1</td><td><pre>a\n  b</pre></td></tr></table>', '1\n\n```\na\n  b\n```'],
])('code keeps its lines: %j', (html, markdown) => {
  expect(convert(html)).toBe(markdown);
});

test('a table stays a table without a heading row, with empty cells, paragraphs and bars', () => {
  const page =
    '<table><tr><td>a</td><td></td><td>c</td></tr><tr><td colspan=2><p>x</p><p>y</p><td>p|q</table>';

  expect(convert(page)).toBe('| a |  | c |\n| --- | --- | --- |\n| x y | | p\\|q |');
});

test('an article loses its menus and footer', () => {
  const markdown = convert(
    `<title>News</title><nav>Menu</nav><div class="sidebar"><a href="/x">Trending</a></div>
     <article>${PROSE.repeat(4)}</article><div class="footer">Imprint</div>`,
  );

  expect(markdown).toMatch(/^# News\n\nA sentence/);
  expect(markdown).not.toMatch(/Menu|Trending|Imprint/);
});

test('a reference page keeps the parts that do not look like an article', () => {
  const markdown = convert(
    `<div>${PROSE.repeat(4)}</div>
     <div class="related"><h2>Headers<a href="#headers">¶</a></h2><pre>set(name)</pre></div>
     <div class="extra" hidden><pre>yarn add it</pre></div>`,
  );

  expect(markdown).toContain('## Headers\n\n```\nset(name)\n```');
  expect(markdown).toContain('yarn add it');
});

test('an index keeps its links', () => {
  const links = Array.from({ length: 90 }, (_, index) => `<li><a href="/${index}">Chapter ${index}</a></li>`);

  expect(convert(`<div>${PROSE}</div><ul>${links.join('')}</ul>`).match(/Chapter/g)).toHaveLength(90);
});

test.each([
  '<!DOCTYPE HTML>\n<html lang="en">\n<head><title>T</title></head>\n<body><p>Text</p></body>\n</html>\n',
  '<?xml version="1.0"?><!-- note -->\n<!doctype html><title>T</title><p>Text',
  '<html><head><title>T</title></head><body></div></body></html><p>Text</p>',
])('the text is found however the page is framed: %j', (page) => {
  expect(convert(page)).toBe('# T\n\nText');
});
