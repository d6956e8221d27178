import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadWithoutAsking } from '../../src/engine/configuration/configuration.ts';
import { openWorkspace } from '../../src/engine/configuration/workspace.ts';
import { docsFor } from '../../src/features/help/manual.ts';
import { resultsSent, serverFlags } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { setUp } from './setting.ts';

const docs = (topic?: string) => ({ name: 'get_banana_docs', args: { topic } });

test("the built program serves the overview and the real pages, not the workspace's own docs", async () => {
  const { machine, server, replies } = await setUp({ 'README.md': 'A kettle.', 'docs/undo.md': 'A kettle.' });

  replies.push({ calls: [docs(), docs('docs/Undo.md')] });
  await machine.run(['-p', 'help', ...serverFlags(server)]);

  const [overview, page] = resultsSent(server);

  expect(overview).toContain(readFileSync('README.md', 'utf8'));
  expect(page).toBe(readFileSync('docs/undo.md', 'utf8'));

  for (const name of readdirSync('docs').filter((each) => each.endsWith('.md'))) {
    expect(overview).toContain(`\n- ${name.replace('.md', '')}: `);
  }
});

test('other words find the sections that hold them, and a miss lists the pages', async () => {
  const { server, open, replies } = await setUp();

  replies.push({ calls: [docs('.bananacodeignore'), docs('../package.json')] });
  await (await open()).send('help');

  expect(resultsSent(server)).toEqual([
    expect.stringContaining('[From the page "context"]\n## The file tree'),
    expect.stringMatching(/says nothing of.*- undo: /s),
  ]);
});

test("a workspace's docs are its BANANA.md, else the overview", async () => {
  const machine = createMachine();
  const host = { env: machine.env, cwd: machine.project, home: machine.home };
  const workspace = openWorkspace(
    await loadWithoutAsking({ host, interactive: false, choice: {} }, () => {}),
    'docs',
  );

  expect(docsFor(workspace)).toContain('# Banana');

  machine.write({ 'BANANA.md': 'Mine.' });
  expect(docsFor(workspace)).toBe('Mine.');
});
