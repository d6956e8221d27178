import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCompanion } from '../../../src/workspace/processes/companion.ts';
import { runTrustedCommand } from '../../../src/workspace/processes/trusted-command.ts';
import { resultsSent, serverFlags, shell } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { createProject } from '../../tools/project.ts';

const NAMED = { GPG_TTY: '/dev/pts/900', SSH_TTY: '/dev/pts/900', TTY: '/dev/ttys900' };
const SHOW = 'echo "[$GPG_TTY $SSH_TTY $TTY]"';

/** Notes the terminal on which it is told to ask, and cancels. */
const PINENTRY = `#!/bin/sh
echo OK
while read -r line; do
  case $line in
    "OPTION ttyname="*) echo "$line" >> "$(dirname "$0")/asked"; echo OK ;;
    GETPIN*) echo "ERR 83886179 cancelled" ;;
    *) echo OK ;;
  esac
done`;

test.skipIf(spawnSync('gpg', ['--version']).status !== 0)(
  "a running gpg-agent is not sent to the chat's terminal, by the model's command or by the user's",
  async () => {
    const machine = createMachine();
    // The path of a socket must be short.
    const folder = mkdtempSync('/tmp/gpg-');
    const env = { ...machine.env, ...NAMED, GNUPGHOME: folder };
    const server = await modelServer([{ calls: [shell('echo a | gpg --symmetric')] }, { text: 'Done.' }]);

    onTestFinished(() => {
      execFileSync('gpgconf', ['--kill', 'gpg-agent'], { env });
      rmSync(folder, { recursive: true, force: true });
    });
    writeFileSync(join(folder, 'pinentry'), PINENTRY);
    chmodSync(join(folder, 'pinentry'), 0o755);
    writeFileSync(join(folder, 'gpg-agent.conf'), `pinentry-program ${folder}/pinentry\n`);
    execFileSync('gpg-connect-agent', ['updatestartuptty', '/bye'], { env, stdio: 'ignore' });

    const terminal = startTerminal(machine, ['--yolo', ...serverFlags(server)], { env });

    await terminal.waitFor('MODE');
    terminal.send('Go');
    await terminal.waitFor(/Done\.[\s\S]*› Describe a task/);
    terminal.send('!echo a | gpg --symmetric; echo "ended $?"');
    await terminal.waitFor('ended 2');

    expect(resultsSent(server)[0]).toMatch(/^Exit code 2/);
    expect(readFileSync(join(folder, 'asked'), 'utf8')).toBe('OPTION ttyname=/dev/no-terminal\n'.repeat(2));
  },
);

test("no command, hook or server is told the name of the user's terminal", async () => {
  const { call, workspace } = createProject({}, NAMED);
  const place = { cwd: workspace.root, env: workspace.env };
  const signal = new AbortController().signal;
  const hook = await runTrustedCommand({ ...place, command: SHOW, timeoutMs: 20_000, signal });
  const server = await startCompanion({ ...place, command: 'sh', args: ['-c', SHOW] });

  expect(String((await server.stdout.toArray())[0])).toBe('[/dev/no-terminal  ]\n');
  expect(hook.stdout).toBe('[/dev/no-terminal  ]');
  expect((await call('execute_command', { command: SHOW })).text).toBe('Exit code 0\n[/dev/no-terminal  ]');
  expect((await call('execute_command_in_terminal', { command: 'test "$GPG_TTY" = "$(tty)"' })).text).toBe(
    'Exit code 0',
  );
});

test.skipIf(process.platform !== 'linux')(
  'the terminal cannot be opened for reading while the chat has it, and can once it is suspended or over',
  async () => {
    const terminal = startTerminal(createMachine(), serverFlags(await modelServer([])), { jobControl: true });

    await terminal.waitFor('MODE');

    const device = execFileSync('readlink', [`/proc/${terminal.pid()}/fd/0`], { encoding: 'utf8' }).trim();
    const isReadable = () => (statSync(device).mode & 0o400) !== 0;

    expect(isReadable()).toBe(false);
    terminal.type(KEYS.ctrlZ);
    await terminal.waitFor('The shell has the terminal.');
    expect(isReadable()).toBe(true);
    terminal.type(KEYS.enter);
    await expect.poll(isReadable).toBe(false);
    terminal.send('/exit');
    await terminal.exit();
    expect(isReadable()).toBe(true);
  },
);

test.skipIf(!existsSync('/usr/bin/pinentry-curses'))(
  'with the real pinentry, gpg fails and does not hang',
  async () => {
    const folder = mkdtempSync('/tmp/gpg-');
    const { call, workspace } = createProject({}, { ...NAMED, GNUPGHOME: folder });

    onTestFinished(() => {
      execFileSync('gpgconf', ['--kill', 'gpg-agent'], { env: workspace.env });
      rmSync(folder, { recursive: true, force: true });
    });
    writeFileSync(join(folder, 'gpg-agent.conf'), 'pinentry-program /usr/bin/pinentry-curses\n');

    expect((await call('execute_command', { command: 'echo a | gpg --symmetric' })).text).toMatch(
      /^Exit code 2/,
    );
  },
);
