/** The official suite's client scenarios, played by the engine as a user would drive it. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { Answer, Question } from '../../src/protocol/questions.ts';
import { agree, configureServers, mcpChat } from '../extensions/mcp/setup.ts';
import { agreeingBrowser } from '../extensions/mcp/web-server.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { mcpPrograms } from './mcp-supplies.ts';
import { run } from './supplies.ts';

/** Banana has no login at an enterprise's identity provider, whose token this flow exchanges. */
const NOT_PASSED = ['auth/cross-app-access-complete-flow'];
const SCENARIOS = 26;

/** The suite starts this as its client. It hands the scenario to the test, and waits until that is done. */
const RELAY = `
const [test, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
await fetch(test, { method: 'POST', body: JSON.stringify({ url, context }) });
`;

const program = mcpPrograms();

function acceptDefaults(question: Question): Answer {
  if (question.kind === 'text') {
    return question.initial ?? '';
  }

  return question.kind === 'select' ? (question.options[0]?.value ?? null) : agree(question);
}

async function play(scenario: string, url: string, context: Record<string, string>) {
  const machine = createMachine();
  const oauth = {
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem,
    algorithm: context.signing_algorithm,
    grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
    // Only a name to the suite's server: nothing fetches it.
    clientMetadataUrl: scenario.endsWith('cimd') ? 'https://conformance-test.local/client-metadata.json' : undefined,
  };

  configureServers(machine, { suite: { url, oauth } });

  const chat = await mcpChat(machine, { answer: acceptDefaults, env: { BROWSER: agreeingBrowser() } });

  if ((await chat.report())?.includes('needs you to sign in')) {
    await chat.report('login suite').catch(() => {});
  }

  const [, tool = 'none'] = /All tools: ([\w-]+)/.exec((await chat.search('')) ?? '') ?? [];

  await chat.throughPair(tool, tool === 'add_numbers' ? { a: 2, b: 3 } : {});
  await chat.client.close();
}

test('the client passes every scenario of the conformance suite but those that the docs name', async () => {
  const cwd = temporaryDirectory();
  const suite = (...args: string[]) => run(program('node'), [program('conformance'), ...args], { cwd });
  const scenarios = (await suite('list', '--client')).stdout.match(/(?<=- )\S+/g) ?? [];
  const failures: Record<string, string> = {};
  let current = '';

  const server = createServer(async (request, response) => {
    const { url, context } = (await json(request)) as { url: string; context: Record<string, string> };

    await play(current, url, context).finally(() => response.end());
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  writeFiles(cwd, { 'relay.mjs': RELAY });

  const command = `"${process.execPath}" relay.mjs http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  for (const scenario of scenarios) {
    current = scenario;
    await suite('client', '--scenario', scenario, '--command', command).then(
      ({ stderr }) => expect(stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/),
      ({ stderr }) => Object.assign(failures, { [scenario]: stderr }),
    );
  }

  expect(scenarios).toHaveLength(SCENARIOS);
  expect(Object.keys(failures), Object.values(failures).join('\n')).toEqual(NOT_PASSED);
});
