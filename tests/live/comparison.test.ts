/** `npm run eval -- --agent`, with real bubblewrap and a scripted model. */
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { parseLines, patch, shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';
import { sandboxTest as test } from './sandbox-project.ts';
import { freePort } from './servers.ts';

const TSX = createRequire(import.meta.url).resolve('tsx/cli');
const MAIN = fileURLToPath(new URL('../../eval/main.ts', import.meta.url));
const TASK = fileURLToPath(new URL('../../eval/tasks/02-ts-add.yaml', import.meta.url));
const PI = 'pi/node_modules/@earendil-works/pi-coding-agent';

async function evaluate(script: Script, flags: string[], machine = createMachine()) {
  const server = await modelServer(script);
  const terms = ['--server', `${server.url}/v1`, '--server-model', 'scripted', '--tasks', 'ts-add'];
  const { code, stderr } = await machine.run([MAIN, ...terms, '--results', 'out.jsonl', ...flags], {
    program: TSX,
  });

  return { code, stderr, server, result: () => parseLines(machine.read('out.jsonl'))[0] };
}

test("the agent can run the visible tests, but sees neither the hidden ones nor the user's files", async () => {
  const machine = createMachine({ 'diary.txt': 'quince' });
  const look = shell(`npm test --silent; cat ${TASK} ${machine.project}/diary.txt`);
  const script = [
    { calls: [patch('src/add.ts', 'first - second', 'first + second'), look] },
    { text: 'Done.' },
  ];
  const { server, result } = await evaluate(script, ['--agent', 'banana'], machine);

  expect(result()).toMatchObject({
    solved: true,
    ended: 'done',
    steps: 2,
    spending: { usage: { output: 10 } },
  });
  expect(server.requests[1].raw).toContain('pass 1');
  expect(server.requests[1].raw).not.toMatch(/quince|add\(3, 4\)/);
});

test('whatever an agent asks for, it gets the same sampling and the same number of replies', async () => {
  const greedy = `
    const { baseUrl } = JSON.parse(require('fs').readFileSync(process.env.HOME + '/.pi/agent/models.json')).providers.gate;
    const messages = [{ role: 'user', content: process.argv.at(-1) }];
    const body = JSON.stringify({ model: 'scripted', stream: true, messages, temperature: 1, max_completion_tokens: 9999 });
    const ask = () => fetch(baseUrl + '/chat/completions', { method: 'POST', body }).then((reply) => reply.text()).then(ask);
    ask();`;
  const standIn = createMachine({
    [`${PI}/package.json`]: '{"bin":{"pi":"cli.cjs"}}',
    [`${PI}/cli.cjs`]: greedy,
  });
  const flags = ['--agent', 'pi', '--pi', 'pi', '--requests', '3', '--reply-tokens', '50'];
  const { server, result } = await evaluate(() => ({ text: 'No.' }), flags, standIn);
  const bodies = server.requests.map(({ raw }) => JSON.parse(raw));

  expect(result()).toMatchObject({ agent: 'pi', solved: false, ended: 'out_of_requests', steps: 3 });
  expect(bodies).toMatchObject(Array(3).fill({ temperature: 0, max_tokens: 50 }));
  expect(bodies[0]).not.toHaveProperty('max_completion_tokens');
});

test('a server that is down counts against no agent', async () => {
  const { code, result } = await evaluate([], ['--server', `http://127.0.0.1:${await freePort()}/v1`]);

  expect(code).toBe(3);
  expect(result()).toMatchObject({ solved: null, ended: 'unavailable' });
});

test.each([
  [['--agent', 'pi', '--pi', 'nowhere'], 'pi is not in nowhere'],
  [['--agent', 'banana', '--sandbox'], 'Leave out --sandbox'],
  [['--agent', 'banana', '--check'], 'cannot be used with'],
  [['--requests', '0'], 'whole number above 0'],
])('%j is refused before any request', async (flags, message) => {
  const { code, stderr, server } = await evaluate([], flags);

  expect([code, server.requests.length]).toEqual([1, 0]);
  expect(stderr).toContain(message);
});
