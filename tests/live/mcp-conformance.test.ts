/** The official suite's client scenarios, played by the engine as a user would drive it. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { Answer, Question } from '../../src/protocol/questions.ts';
import { agree, configureServers, mcpChat } from '../features/mcp/setup.ts';
import { agreeingBrowser } from '../features/mcp/web-server.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { mcpPrograms } from './mcp-supplies.ts';
import { run } from './supplies.ts';

/** The docs give the reasons. */
const WRONG_ISSUER = 'auth/2025-03-26-oauth-metadata-backcompat';
const NOT_PASSED = [WRONG_ISSUER, 'auth/cross-app-access-complete-flow'];
/** It measures a delay, so nothing runs beside it. */
const TIMED = 'sse-retry';
const AT_ONCE = 4;
const SCENARIOS = 26;

/** The suite starts this as its client. It hands the scenario to the test, and waits until that is done. */
const RELAY = `
const [test, url] = process.argv.slice(2);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
await fetch(test, { method: 'POST', body: JSON.stringify({ scenario, url, context }) });
`;

const program = mcpPrograms();

function acceptDefaults(question: Question): Answer {
  if (question.kind === 'text') {
    return question.initial ?? '';
  }

  return question.kind === 'select' ? (question.options[0]?.value ?? null) : agree(question);
}

interface Order {
  scenario: string;
  url: string;
  context: Record<string, string>;
}

/** Resolves to what the sign-in said, if there was one. */
async function play({ scenario, url, context }: Order) {
  const machine = createMachine();
  const oauth = {
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem,
    algorithm: context.signing_algorithm,
    grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
    // Only a name to the suite's server: nothing fetches it.
    clientMetadataUrl: scenario.endsWith('cimd')
      ? 'https://conformance-test.local/client-metadata.json'
      : undefined,
  };

  configureServers(machine, { suite: { url, oauth } });

  const chat = await mcpChat(machine, { answer: acceptDefaults, env: { BROWSER: agreeingBrowser() } });

  const needsLogin = (await chat.report())?.includes('needs you to sign in');
  const login = needsLogin ? await chat.report('login suite').catch(String) : undefined;

  const [, tool = 'none'] = /All tools: ([\w-]+)/.exec((await chat.search('')) ?? '') ?? [];

  await chat.throughPair(tool, tool === 'add_numbers' ? { a: 2, b: 3 } : {});
  await chat.client.close();

  return login;
}

test('the client passes every scenario of the conformance suite but those that the docs name', async () => {
  const cwd = temporaryDirectory();
  const suite = (...args: string[]) => run(program('node'), [program('conformance'), ...args], { cwd });
  const scenarios = (await suite('list', '--client')).stdout.match(/(?<=- )\S+/g) ?? [];
  const failures: Record<string, string> = {};
  const logins: Record<string, string | undefined> = {};

  const server = createServer(async (request, response) => {
    const order = (await json(request)) as Order;

    logins[order.scenario] = await play(order).finally(() => response.end());
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  writeFiles(cwd, { 'relay.mjs': RELAY });

  const command = `"${process.execPath}" relay.mjs http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const waiting = scenarios.filter((scenario) => scenario !== TIMED);

  async function check(queue: string[]) {
    for (let scenario = queue.shift(); scenario; scenario = queue.shift()) {
      await suite('client', '--scenario', scenario, '--command', command, '--timeout', '90000').then(
        ({ stderr }) => expect(stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/),
        ({ stderr }) => Object.assign(failures, { [scenario]: stderr }),
      );
    }
  }

  await Promise.all(Array.from({ length: AT_ONCE }, () => check(waiting)));
  await check([TIMED]);

  expect(scenarios).toHaveLength(SCENARIOS);
  expect(Object.keys(failures).sort(), Object.values(failures).join('\n')).toEqual(NOT_PASSED);
  expect(logins[WRONG_ISSUER]).toMatch(/issuer mismatch/i);
});
