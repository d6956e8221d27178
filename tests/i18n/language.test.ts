import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import korean from '../../src/i18n/korean.json' with { type: 'json' };
import { chooseLanguage, loadLanguage } from '../../src/i18n/language.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const SOURCE = join(import.meta.dirname, '../../src');
const SAID = /\bsay\(\s*(['"])((?:\\.|(?!\1).)*)\1/g;

const sources = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => readFileSync(join(SOURCE, name), 'utf8'));
const said = sources.flatMap((text) =>
  [...text.matchAll(SAID)].map((match) => match[2].replaceAll('\\n', '\n').replace(/\\(.)/g, '$1')),
);
const placeholdersOf = (text: string) => [...new Set(text.match(/\{\d\}/g))].sort();

test("each of the interface's sentences has a Korean one", () => {
  expect(said.length).toBeGreaterThan(500);
  expect(said.filter((english) => !Object.hasOwn(korean, english))).toEqual([]);
});

test('each command has a Korean description, and the catalogue holds nothing unused', async () => {
  const { client } = await openChat(createMachine(), await modelServer([]));
  const descriptions = (await client.listCommands()).map(({ description }) => description);
  const isUsed = (english: string) =>
    said.includes(english) ||
    descriptions.includes(english) ||
    sources.some((text) => text.includes(english));

  expect(descriptions.filter((english) => !Object.hasOwn(korean, english))).toEqual([]);
  expect(Object.keys(korean).filter((english) => !isUsed(english))).toEqual([]);
});

test('a translation shows the same values as its original', () => {
  const differing = Object.entries(korean).filter(
    ([english, translated]) => placeholdersOf(english).join() !== placeholdersOf(translated).join(),
  );

  expect(differing).toEqual([]);
});

test('a value is put in as it is, and a sentence with no translation stays English', async () => {
  const say = await loadLanguage('ko');

  expect(say('Not in the catalogue: {0} {1}', '$& {1}', 2)).toBe('Not in the catalogue: $& {1} 2');
  expect(say('constructor')).toBe('constructor');
});

test.each([
  [[undefined, ' ', 'ko_KR.UTF-8'], 'ko'],
  [['Korean', 'en_US'], 'ko'],
  [['en', 'ko_KR'], 'en'],
  [['kok_IN'], 'en'],
  [[], 'en'],
])('the first language that is set in %j decides: %s', (names, language) => {
  expect(chooseLanguage(names)).toBe(language);
});
