/** The manual's links and reference tables, checked against the files and the code. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { parseArguments } from '../src/cli/arguments.ts';
import { Departure } from '../src/cli/departure.ts';
import { settingsSchema } from '../src/config/settings.ts';
import { VENDORS } from '../src/providers/vendors/rows.ts';
import { openChat } from './support/engine.ts';
import { createMachine } from './support/machine.ts';
import { modelServer } from './support/model-server/for-test.ts';

const ROOT = join(import.meta.dirname, '..');
const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const manual = PAGES.map(read).join('\n');

function tokensOf(page: string, ...types: string[]) {
  const found = [];

  marked.walkTokens(marked.lexer(read(page)), (token) => {
    if (types.includes(token.type)) {
      found.push(token);
    }
  });

  return found;
}

/** The code in the first column of each table with that heading. */
function listedIn(page: string, heading: string): string[] {
  return tokensOf(page, 'table')
    .filter(({ header }) => header[0].text === heading)
    .flatMap(({ rows }) => rows.flatMap(([cell]) => cell.tokens))
    .filter(({ type }) => type === 'codespan')
    .map(({ text }) => text);
}

function anchorsOf(page: string) {
  return tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function commandsUnder(command) {
  return [command, ...command.commands.flatMap(commandsUnder)];
}

test('every link leads to a file, and to a heading in it', () => {
  const broken = ['README.md', 'CONTRIBUTING.md', ...PAGES].flatMap((page) =>
    tokensOf(page, 'link', 'image')
      .filter(({ href }) => {
        const [file, anchor] = href.split('#');
        const target = file ? join(dirname(page), file) : page;
        const isThere = () =>
          existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));

        return !/^\w+:/.test(href) && !isThere();
      })
      .map(({ href }) => `${page}: ${href}`),
  );

  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

test('the table of slash commands is what the engine offers', async () => {
  const { client } = await openChat(createMachine(), await modelServer([]), { holder: new Departure() });
  const names = (await client.listCommands()).map(({ name }) => name);

  expect(listedIn('docs/commands.md', 'Commands').sort()).toEqual(names.sort());
});

test('the table of settings is what the schema takes', () => {
  expect(listedIn('docs/configuration.md', 'Key').sort()).toEqual(Object.keys(settingsSchema.shape).sort());
});

test('every command and flag is described, and every listed flag exists', async () => {
  const commands = commandsUnder((await parseArguments('banana', '0', ['__complete'])).grammar);
  const flags = commands.flatMap(({ options }) => options.map(({ long }) => long));
  const listed = ['docs/cli.md', 'docs/api.md', 'docs/relay.md'].flatMap((page) => listedIn(page, 'Flag'));
  const names = commands[0].commands.map((command) => command.name());

  expect(flags.filter((flag) => !new RegExp(`${flag}(?![\\w-])`).test(manual))).toEqual([]);
  expect(listed.filter((flag) => !flags.includes(flag.split(' ')[0]))).toEqual([]);
  expect(names.filter((name) => !new RegExp(`\`(banana )?${name}\\b`).test(read('docs/cli.md')))).toEqual([]);
});

test('every tool that a model is offered is in the tables of tools', async () => {
  const server = await modelServer([{ text: 'Done.' }]);
  const { send } = await openChat(createMachine(), server);
  const listed = [...listedIn('docs/tools.md', 'Tool'), ...listedIn('docs/tools.md', 'Tools')];

  await send('Hello');

  const offered = server.requests[0].body.tools.map((tool) => tool.function.name);

  expect(offered).toContain('read_file');
  expect(offered.filter((name) => !listed.includes(name))).toEqual([]);
});

test('every provider is in the table of providers', () => {
  expect(VENDORS.filter(({ id }) => !read('docs/providers.md').includes(`\`${id}\``))).toEqual([]);
});

test('every script is in the guide for contributors', () => {
  const scripts = Object.keys(manifest.scripts).filter((name) => name !== 'prepare');
  const listed = listedIn('CONTRIBUTING.md', 'Command').map((line) => line.split(' ').at(-1));

  expect(scripts.filter((name) => !listed.includes(name))).toEqual([]);
});
