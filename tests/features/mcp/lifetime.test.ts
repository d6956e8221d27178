import { expect, test } from 'vitest';
import { parseLines, resultsSent, serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { isRunning } from '../../support/processes.ts';
import { startTerminal } from '../../support/terminal.ts';
import { configureServers, mcpChat, sample } from './setup.ts';

test('servers that hang, crash or are missing stop neither the chat nor the others, and show why', async () => {
  const machine = createMachine();

  configureServers(machine, {
    hangs: sample({ late: true }).entry,
    crashes: { command: 'sh', args: ['-c', 'echo "no database" >&2; exit 3'] },
    missing: { command: 'no-such-program' },
    good: sample().entry,
  });

  const chat = await mcpChat(machine, { eager: true });

  await expect.poll(chat.report).toMatch(/hangs is connecting[\s\S]*warming up[\s\S]*good is connected/);
  expect(await chat.call('echo')).toContain('ran echo');
  expect(await chat.report('crashes')).toMatch(/exit code 3[\s\S]*no database/);
  expect(chat.notices).toContainEqual(expect.stringContaining('Cannot find the program no-such-program'));
});

test('a server that dies in a call gives an error and comes back, and the call is not sent again', async () => {
  const machine = createMachine();
  const server = sample({ tools: ['die', 'echo'] });

  configureServers(machine, { one: server.entry });

  const chat = await mcpChat(machine);

  expect(await chat.call('die')).toMatch(/exit code 7[\s\S]*not sent again/);
  await expect.poll(chat.report).toContain('one is connected');
  expect(await chat.call('echo')).toContain('ran echo');
  expect(server.calls()).toEqual(['die', 'echo']);
});

test('a server that speaks only the newest protocol connects too', async () => {
  const machine = createMachine();

  configureServers(machine, { one: sample({ legacy: 'reject' }).entry });

  expect(await (await mcpChat(machine)).call('echo')).toContain('ran echo');
});

test("a server gets its own variables but no model's key, and its secret is kept from the model", async () => {
  const machine = createMachine();
  const { entry } = sample({ tools: ['environment'] });
  const env = { OPENAI_API_KEY: 'sk-model', MINE: 'a-token-of-the-server', PLAIN: 'kept' };

  configureServers(machine, {
    one: { ...entry, env: { SERVICE_TOKEN: `\${MINE}`, PORT: 80, MODE: `\${UNSET:-fast}` } },
    greedy: { ...entry, env: { KEY: `\${OPENAI_API_KEY}` } },
  });

  const chat = await mcpChat(machine, { env });
  const seen = JSON.parse((await chat.call('environment')) ?? '');

  expect(seen).toMatchObject({
    PLAIN: 'kept',
    PORT: '80',
    MODE: 'fast',
    SERVICE_TOKEN: expect.stringContaining('hidden'),
  });
  expect(seen).not.toHaveProperty('OPENAI_API_KEY');
  expect(await chat.report('greedy')).toContain('OPENAI_API_KEY holds a key to your models');
});

test.runIf(process.platform === 'linux')('a server does not inherit an open terminal', async () => {
  const machine = createMachine();

  configureServers(machine, { one: sample({ tools: ['descriptors'] }).entry });

  const chat = await mcpChat(machine);

  expect(await chat.call('execute_command_in_terminal', { command: 'echo ready; cat' })).toContain('ready');
  await chat.command('/mcp reconnect one');

  const descriptors = await chat.call('descriptors');

  expect(descriptors).toContain('socket:');
  expect(descriptors).not.toContain('ptmx');
});

test.runIf(process.platform === 'linux').each(['the end', 'SIGTERM', 'SIGHUP', 'SIGKILL'] as const)(
  'a headless run has its tools, and after %s no server, wrapper or child of theirs remains',
  async (ending) => {
    const machine = createMachine();
    const server = sample({ stubborn: true });
    const { command, args } = server.entry;
    const model = await modelServer([
      { calls: [{ name: 'call_mcp_tool', args: { name: 'echo' } }] },
      ending === 'the end' ? { text: 'Done.' } : { stall: 'before_headers' },
    ]);

    configureServers(machine, {
      one: { command: 'sh', args: ['-c', '"$@"; sleep 100', 'sh', command, ...args] },
    });

    const run = machine.start(['run', '--prompt', 'Go.', ...serverFlags(model)]);

    await expect.poll(() => resultsSent(model), { timeout: 40_000 }).toEqual(['sample ran echo {}']);

    if (ending !== 'the end') {
      run.child.kill(ending);
    }

    expect(parseLines((await run.finished).stdout).length).toBeGreaterThan(0);
    expect(server.pids()).toHaveLength(3);
    await expect.poll(() => server.pids().filter(isRunning)).toEqual([]);
  },
);

test.runIf(process.platform === 'linux').each(['/exit', 'closing the terminal'])(
  'after %s no server of the chat remains, nor a child of one',
  async (ending) => {
    const machine = createMachine();
    const server = sample({ stubborn: true });

    configureServers(machine, { one: server.entry });

    const terminal = startTerminal(machine, serverFlags(await modelServer([])));

    await terminal.waitFor('MODE');
    await expect.poll(() => server.pids().filter(isRunning).length).toBeGreaterThan(1);

    if (ending === '/exit') {
      terminal.send(ending);
    } else {
      terminal.close();
    }

    await expect.poll(() => server.pids().filter(isRunning)).toEqual([]);
  },
);
