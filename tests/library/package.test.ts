import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine, temporaryDirectory } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import {
  CHECKOUT,
  expectExampleToRepair,
  expectOneCopyForImportAndRequire,
  expectTypesToCheck,
} from './consumer.ts';

function linkedProject() {
  const project = temporaryDirectory();

  mkdirSync(join(project, 'node_modules'));
  symlinkSync(CHECKOUT, join(project, 'node_modules/banana'));

  return project;
}

test('the example repairs a failing test, refuses other commands, and lets its process end', () =>
  expectExampleToRepair(linkedProject()));

test('import and require give the same createEngine, and nothing else', () =>
  expectOneCopyForImportAndRequire(linkedProject()));

test('the declarations check from an ES module and from CommonJS', () => expectTypesToCheck(linkedProject()));

test('an error that nobody catches shows its cause, and no screenful of the bundle', async () => {
  const { code, stderr } = await createMachine().run([], {
    program: join(CHECKOUT, 'examples/library/fix.mjs'),
  });

  expect(code).toBe(1);
  expect(stderr).toContain('No model is set up');
  expect(stderr.length).toBeLessThan(3000);
});

test("the manual's example works as it is printed", async () => {
  const server = await modelServer([{ text: 'It sorts strings.' }]);
  const program = join(linkedProject(), 'ask.mjs');
  const [, source = ''] =
    /```js\n(.*?)```/s.exec(readFileSync(join(CHECKOUT, 'docs/library.md'), 'utf8')) ?? [];
  const env = { BANANA_MAIN_ENDPOINT: server.url, BANANA_MAIN_MODEL: 'scripted' };

  writeFileSync(program, source);

  expect(await createMachine().run([], { program, env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^It sorts strings\.done /),
  });
});
