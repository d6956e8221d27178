import { expect, test } from 'vitest';
import { readFrontMatter, textField } from '../../src/config/front-matter.ts';

test.each([
  ['description: Makes tea', 'Makes tea'],
  ['Description : Makes tea  ', 'Makes tea'],
  ['description:Makes tea', 'Makes tea'],
  ['description: "Makes tea" # and more', 'Makes tea'],
  ['description: Use when: tea is due', 'Use when: tea is due'],
  ['description: Use when:\n  tea is due: now', 'Use when: tea is due: now'],
  ['description: >-\n  Makes\n  tea', 'Makes tea'],
  ['description: |\n\tMakes\n\ttea', 'Makes tea'],
  ['description: "Quoted" and not', '"Quoted" and not'],
  ['description: `tea` for C# users', '`tea` for C# users'],
  ['description: [Draft] Makes tea', '[Draft] Makes tea'],
  ['description: 1.10', '1.10'],
  ['# A comment\nhint: [a] [b]\ndescription: "Makes: tea"\ntools:\n- Read', 'Makes: tea'],
  ['  name: tea\n  description: Use when: due', 'Use when: due'],
  ['', ''],
])('the front matter %j gives %j', (yaml, description) => {
  for (const text of [
    `---\n${yaml}\n---\nBody\n---\nMore`,
    `\ufeff\n--- \n${yaml}\n--- \n\nBody\n---\nMore\n`.replaceAll('\n', '\r\n'),
  ]) {
    const document = readFrontMatter(text);

    expect(textField(document, 'description')).toBe(description);
    expect(document.body).toBe('Body\n---\nMore');
  }
});

test.each([
  ['---\ndescription: a\nBody', 'no closing --- line'],
  ['---\ndescription: a\nDescription: b\n---', '"Description" twice'],
  ['---\nname: a\n\x1b[32mdescription\x1b[0m: a\n---', 'colour codes'],
  ['---\njust words\n---', 'not "key: value": just words'],
  ['---\ndescription:\n  - a\n---', '"description" is not plain text'],
])('%j is refused with its cause', (text, cause) => {
  expect(() => textField(readFrontMatter(text), 'description')).toThrow(cause);
});
