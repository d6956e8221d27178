import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from './setting.ts';

const ON = { 'config.json': '{"autoFeedWorkspace": true, "autoTitle": false}' };

function empty(names: string[]) {
  return Object.fromEntries(names.map((name) => [name, '']));
}

function listed(text = '') {
  return (
    text
      .split('# Workspace files\n')[1]
      ?.split('\n\n')[0]
      ?.match(/(?<=^- ).*/gm) ?? []
  );
}

test('no tree is sent unless the setting is on', async () => {
  const { server, open } = await setUp(empty(['kettle.ts']));

  await (await open()).send('go');

  expect(server.requests[0]?.raw).not.toContain('kettle.ts');
});

test('the tree obeys both ignore files, above, at and below the workspace', async () => {
  const { open, system } = await setUp(
    {
      ...empty(['.git/HEAD', 'app/node_modules/x/a.js', 'app/a.log', 'app/dist/a.js', 'app/private.txt']),
      ...empty(['app/src/a.ts', 'app/src/keep.log', 'app/src/made.ts', 'app/made.ts']),
      '.gitignore': '*.log\n.*ignore\n',
      'app/.gitignore': '\ufeffdist/\r\n!private.txt\r\n',
      'app/.bananacodeignore': '# Not for models\nprivate.txt\n',
      'app/src/.gitignore': '/made.ts\n!keep.log\n',
    },
    ON,
  );

  await (await open({ workspace: 'app' })).send('go');

  expect(listed(system())).toEqual(['made.ts', 'src/a.ts', 'src/keep.log']);
});

test('only changes follow, once each, also after a resume', async () => {
  const { machine, server, open, notes } = await setUp(empty(['a.ts', 'b.ts']), ON);
  const first = await open();

  await first.send('one');
  machine.write(empty(['c.ts']));
  rmSync(join(machine.project, 'a.ts'));
  await first.send('two');
  await first.client.close();
  await (await open({ resume: first.id })).send('three');

  expect(notes()).toEqual([expect.stringMatching(/listed:\n- a.ts\nAdded:\n- c.ts\n<\/note>$/)]);
  expect(new Set(server.requests.map(({ system }) => system)).size).toBe(1);
});

test('a large tree is capped, keeps its upper levels, and marks what it leaves out', async () => {
  const names = Array.from({ length: 3000 }, (_, index) => `pack${index % 20}/file-${index}.ts`);
  const { open, system } = await setUp(empty([...names, 'zebra.md']), ON);

  await (await open()).send('go');

  const lines = listed(system());

  expect(lines.join('\n').length).toBeLessThan(15_000);
  expect(lines).toEqual(expect.arrayContaining(['zebra.md', 'pack0/file-0.ts', 'pack0/…', 'pack9/…']));
});
