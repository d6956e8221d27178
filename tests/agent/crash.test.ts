import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, read, resultsSent, serverFlags, shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning } from '../support/processes.ts';
import { startTerminal } from '../support/terminal.ts';

test('after kill -9 during a command, it ends, the chat resumes, and nothing runs again', async () => {
  const machine = createMachine();
  const stubborn = `trap '' TERM HUP; sleep 600 & echo $$ $! > pids.tmp; mv pids.tmp pids; wait`;
  const calls = [shell('echo once >> count; echo finished'), shell(stubborn), shell('touch never')];
  const server = await modelServer([{ calls }, { text: 'Carrying on.' }]);
  const first = machine.start(['run', '--prompt', 'go', ...serverFlags(server)]);

  await expect.poll(() => existsSync(join(machine.project, 'pids'))).toBe(true);
  first.child.kill('SIGKILL');
  await first.finished;

  const pids = machine.read('pids').trim().split(' ').map(Number);

  await expect.poll(() => pids.filter(isRunning)).toEqual([]);

  const second = await machine.run(['-p', 'and now?', '--resume', '--yolo']);

  expect(second).toMatchObject({ code: 0, stdout: 'Carrying on.\n' });
  expect(second.stderr).toContain('2 tool calls unfinished');
  expect(resultsSent(server)).toEqual([
    expect.stringContaining('finished'),
    expect.stringContaining('ended while this call was running'),
    expect.stringContaining('Not run'),
  ]);
  expect(machine.read('count')).toBe('once\n');
  expect(existsSync(join(machine.project, 'never'))).toBe(false);
});

// A step prints about ten lines, so these land in streaming, approval, a command and between steps.
test.each([3, 6, 9, 12, 14, 17, 21, 26])(
  'after kill -9 at output line %i, every finished step is in the resumed chat',
  async (lineCount) => {
    const machine = createMachine({ 'a.txt': 'alpha\n' });
    let step = 0;
    const server = await modelServer(({ messages }) =>
      messages.at(-1)?.text === 'resume'
        ? { text: 'Resumed.' }
        : { text: 'Next.', reasoning: 'Hm.', calls: [read('a.txt'), shell(`echo ${++step} | tee -a ran`)] },
    );
    const first = machine.start(['run', '--prompt', 'go', '--provider', 'claude', '--llm-url', server.url]);

    first.child.stdout.on('data', () => {
      if (first.output.stdout.split('\n').length > lineCount) {
        first.child.kill('SIGKILL');
      }
    });

    const lines = parseLines((await first.finished).stdout);
    const finished = lines.filter(({ type }) => type === 'tool_call_done').map(({ data }) => data.result);
    const second = await machine.run(['-p', 'resume', '--resume', lines[0].data.session_id]);
    const ran = existsSync(join(machine.project, 'ran'))
      ? readFileSync(join(machine.project, 'ran'), 'utf8').split('\n')
      : [];

    expect(second).toMatchObject({ code: 0, stdout: 'Resumed.\n' });
    expect(second.stderr).not.toContain('copy');
    expect(server.refusals).toEqual([]);
    expect(server.requests.at(-1)?.messages[0]?.text).toBe('go');
    expect(resultsSent(server).slice(0, finished.length)).toEqual(finished);
    expect(ran).toEqual([...new Set(ran)]);
  },
);

test('after kill -9 during an approval, the resumed chat asks nothing, runs nothing and answers each call', async () => {
  const machine = createMachine();
  const calls = [shell('touch one'), shell('touch two')];
  const server = await modelServer([{ calls }, { text: 'Carrying on.' }]);
  const terminal = startTerminal(machine, serverFlags(server));

  await terminal.waitFor('MODE');
  terminal.send('go');
  await terminal.waitFor('Allow Once');
  process.kill(terminal.pid(), 'SIGKILL');
  await terminal.exit();

  expect((await machine.run(['-p', 'and now?', '--resume', '--yolo'])).stdout).toBe('Carrying on.\n');
  expect(resultsSent(server)).toEqual(Array(2).fill(expect.stringContaining('Not run')));
  expect(readdirSync(machine.project)).toEqual([]);
});
