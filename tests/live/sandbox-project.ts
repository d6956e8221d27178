/** A project whose commands run under real bubblewrap, and servers for them to call. */
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished, test } from 'vitest';
import { createProject } from '../tools/project.ts';

const isMissing = spawnSync('sh', ['-c', 'command -v bwrap']).status !== 0;

export const sandboxTest = test.skipIf(isMissing && process.env.BANANA_REQUIRE_LIVE !== '1');

export const ADVICE = 'outside_sandbox: true';

export const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export function createConfined(files = {}, { env = {}, ...settings } = {}) {
  const project = createProject(files, { ...GIT_IDENTITY, ...env }, settings);
  const run = async (command: string, confinement = 'sandbox') =>
    (await project.call('execute_command', { command }, { confinement })).text;

  async function startTerminal(command: string, confinement = 'sandbox') {
    const { text } = await project.call('execute_command_in_terminal', { command }, { confinement });
    const sessionId = /sessionId: (\S+)/.exec(text)?.[1];
    let seen = text;

    /** Everything that the terminal has shown so far. */
    async function type(input: string) {
      seen += (await project.call('send_to_terminal', { sessionId, input })).text;

      return seen;
    }

    return { text, type, stop: () => project.call('terminate_terminal_session', { sessionId }) };
  }

  const prepare = (script: string) =>
    execFileSync('bash', ['-ec', script], {
      cwd: project.project,
      env: { ...project.env, ...GIT_IDENTITY },
      encoding: 'utf8',
      stdio: 'pipe',
    });

  return { ...project, run, startTerminal, prepare };
}

/** Answers "outside" on a loopback port or a socket path, and records what it was asked. */
export async function outsideServer(place: object = { host: '127.0.0.1', port: 0 }) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.end('outside\n');
  });

  await once(server.listen(place), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  return { server, requests, port: server.address().port };
}

export async function freePort() {
  const { server, port } = await outsideServer();

  await once(server.close(), 'close');

  return port;
}
