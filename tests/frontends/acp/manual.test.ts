import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../../library/consumer.ts';
import { serverFlags } from '../../support/calls.ts';
import { createMachine, PROGRAM } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { writeProgram } from '../../support/stdio.ts';

test("the manual's client works as it is printed", async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'It is empty.' }]);
  const [, source = ''] = /```js\n(.*?)```/s.exec(readFileSync(join(CHECKOUT, 'docs/acp.md'), 'utf8')) ?? [];

  symlinkSync(join(CHECKOUT, 'node_modules'), join(machine.home, 'node_modules'));
  writeProgram(
    machine,
    'banana',
    `#!/bin/sh\nexec '${process.execPath}' '${PROGRAM}' "$@" ${serverFlags(server).join(' ')}\n`,
  );

  const program = writeProgram(machine, 'client.mjs', source);
  const env = { PATH: machine.home + delimiter + machine.env.PATH };

  expect(await machine.run([], { program, env })).toEqual({ code: 0, stdout: 'It is empty.', stderr: '' });
});
