/** `banana acp`: the Agent Client Protocol on stdin and stdout. */

import {
  type AgentApp,
  type AgentContext,
  agent,
  type ClientCapabilities,
  type InitializeResponse,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import type { OpenClient } from '../../protocol/client/options.ts';
import { documentedFailure, failureOf } from '../../protocol/errors.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { onOutsideStop, printDiagnostic } from '../headless.ts';
import { plainText } from '../plain-text.ts';
import { keepPace } from '../stdio/pace.ts';
import { promptOf } from './prompt.ts';
import { EditorSessions, type Opening } from './sessions.ts';
import { messageStream } from './stream.ts';

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

/** Editors show an error's message, where the SDK would put only "Internal error". */
function explained<Context, Result>(
  handler: (context: Context) => Promise<Result>,
): (context: Context) => Promise<Result> {
  return async (context) => {
    try {
      return await handler(context);
    } catch (error) {
      const { code, message } = documentedFailure(failureOf(error));

      throw error instanceof RequestError
        ? error
        : new RequestError(code === 'config' ? INVALID_PARAMS : INTERNAL_ERROR, plainText(message), { code });
    }
  };
}

function introduction(version: string): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: 'banana', title: 'Banana', version },
    authMethods: [],
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
    },
  };
}

function createAgent(sessions: EditorSessions, version: string): AgentApp {
  let capabilities: ClientCapabilities = {};

  async function begin(connection: AgentContext, opening: Opening): Promise<NewSessionResponse> {
    const session = await sessions.begin({ connection, capabilities }, opening);

    return { sessionId: session.id, modes: await session.modes() };
  }

  return agent({ name: 'banana' })
    .onRequest('initialize', ({ params }) => {
      capabilities = params.clientCapabilities ?? {};

      return introduction(version);
    })
    .onRequest(
      'session/new',
      explained(({ client, params: { cwd, mcpServers } }) => begin(client, { cwd, mcpServers })),
    )
    .onRequest(
      'session/load',
      explained(async ({ client, params }) => ({
        modes: (await begin(client, { ...params, replays: true })).modes,
      })),
    )
    .onRequest(
      'session/resume',
      explained(async ({ client, params }) => ({ modes: (await begin(client, params)).modes })),
    )
    .onRequest(
      'session/list',
      explained(async ({ params }) => ({ sessions: await sessions.list(params.cwd ?? undefined) })),
    )
    .onRequest(
      'session/close',
      explained(({ params }) => sessions.close(params.sessionId)),
    )
    .onRequest(
      'session/delete',
      explained(({ params }) => sessions.delete(params.sessionId)),
    )
    .onRequest(
      'session/set_mode',
      explained(({ params }) => sessions.get(params.sessionId).setMode(params.modeId)),
    )
    .onRequest(
      'session/prompt',
      explained(async ({ params, signal }) => ({
        stopReason: await sessions.get(params.sessionId).prompt(promptOf(params.prompt), signal),
      })),
    )
    .onNotification('session/cancel', ({ params }) => sessions.find(params.sessionId)?.cancel());
}

export async function runAcp(
  openClient: OpenClient,
  { version }: { version: string; cwd: string },
): Promise<number> {
  const { stdin, stdout } = process;
  const whenRead = keepPace(stdin, stdout);
  const sessions = new EditorSessions((options) => openClient({ ...options, attended: true, whenRead }));
  const connection = createAgent(sessions, version).connect(messageStream(stdin, stdout));
  let exitCode: number = EXIT_CODES.done;

  if (stdin.isTTY) {
    printDiagnostic(
      'This command is for an editor to start. It waits for JSON-RPC lines, and Ctrl+D ends it.',
    );
  }

  onOutsideStop((cause) => {
    exitCode = cause.exitCode;
    connection.close();
  });

  await connection.closed;
  await sessions.closeAll();

  return exitCode;
}
