import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import korean from '../../phone/korean.json' with { type: 'json' };

const APP = join(import.meta.dirname, '../../phone');
const SAID = /\bsay\(\s*(['"])((?:\\.|(?!\1).)*)\1/g;

const read = (name: string) => readFileSync(join(APP, name), 'utf8');
const placeholdersOf = (text: string) => text.match(/\{\d\}|%\d\$\w/g)?.sort();
const pairs = (entries: [string, string][]) =>
  Object.fromEntries(entries.map(([name, text]) => [name, placeholdersOf(text)]));

test("the app's Korean has each of its sentences, with the same values, and no other", () => {
  const said = readdirSync(APP, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.tsx?$/.test(name))
    .flatMap((name) => [...read(name).matchAll(SAID)].map((match) => match[2]));

  expect(pairs(Object.entries(korean))).toStrictEqual(pairs(said.map((english) => [english, english])));
});

test("the Android shell's Korean has each of its sentences, with the same values", () => {
  const stringsIn = (folder: string) =>
    pairs(
      [...read(`android/res/${folder}/strings.xml`).matchAll(/<string name="(\w+)">(.*)<\/string>/g)].map(
        ([, name, text]) => [name, text],
      ),
    );

  expect(stringsIn('values')).toHaveProperty('approve');
  expect(stringsIn('values-ko')).toStrictEqual(stringsIn('values'));
});
