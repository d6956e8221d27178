import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { shell } from '../support/calls.ts';
import { calls, contest, gitDataOf, nameAuthor, resultsOf } from '../workflows/attempts/stage.ts';
import { committed } from '../workflows/critic/stage.ts';
import { sandboxTest as test } from './sandbox-project.ts';

test("in the sandbox, an attempt's script can commit in its copy but not write to the checkout", async () => {
  const machine = committed({ a: 'a\n', '.gitignore': '.env\n' }, '.');

  machine.write({ '.env': 'TOKEN=hidden', 'build.sh': `echo x > '${machine.project}/stray'\ncat .env\n` });
  nameAuthor(machine);

  const before = gitDataOf(machine);
  const { server, code, report } = await contest(
    { a: [calls(shell('sh build.sh')), calls(shell('echo b >> a && git commit -am Mine'))] },
    { machine, flags: ['--sandbox', '--check', 'grep -q b a'] },
  );
  const [script, commit] = resultsOf(server, 'a');

  expect(script).toContain('Read-only file system');
  expect(script).not.toContain('TOKEN=hidden');
  expect(commit).toMatch(/\] Mine/);
  expect({ code, report }).toMatchObject({ code: 0, report: { attempts: [{ files_changed: 1 }] } });
  expect(machine.read('a')).toBe('a\nb\n');
  expect(existsSync(join(machine.project, 'stray'))).toBe(false);
  expect(gitDataOf(machine)).toEqual(before);
});
