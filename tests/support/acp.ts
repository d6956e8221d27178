/** `banana acp`, driven by the client half of the official SDK. */
import { PassThrough, Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import type { createMachine } from './machine.ts';

export interface EditorOptions {
  env?: Record<string, string>;
  capabilities?: acp.ClientCapabilities;
  /** Gives the id of the option to pick. Without it, a permission request stays open. */
  permit?: (request: acp.RequestPermissionRequest) => string | Promise<string>;
  /** The text of a buffer. What it throws goes back as the error. */
  buffer?: (path: string) => string;
  fill?: (request: acp.CreateElicitationRequest) => acp.CreateElicitationResponse;
}

type UpdateOf<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;

export async function startEditor(
  machine: ReturnType<typeof createMachine>,
  flags: string[],
  { env, capabilities, permit, fill, buffer }: EditorOptions = {},
) {
  const { child, output, finished } = machine.start(['acp', ...flags], { stdin: null, env });
  const notifications: acp.SessionNotification[] = [];
  const permissions: (acp.RequestPermissionRequest & { signal: AbortSignal })[] = [];
  const bytes = Readable.toWeb(child.stdout.pipe(new PassThrough()));
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void notifications.push(params))
    .onRequest('session/request_permission', async ({ params, signal }) => {
      permissions.push({ ...params, signal });

      return {
        outcome: { outcome: 'selected', optionId: await (permit?.(params) ?? new Promise(() => {})) },
      };
    })
    .onRequest('elicitation/create', ({ params }) => fill?.(params) ?? { action: 'cancel' })
    .onRequest('fs/read_text_file', ({ params }) => ({ content: buffer?.(params.path) ?? '' }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), bytes));
  const introduction = await agent.request('initialize', {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: capabilities,
  });

  function sessionOf(sessionId: string, modes?: acp.SessionModeState | null) {
    const all = () =>
      notifications.filter((each) => each.sessionId === sessionId).map(({ update }) => update);
    const updates = <Kind extends acp.SessionUpdate['sessionUpdate']>(kind: Kind) =>
      all().filter((update): update is UpdateOf<Kind> => update.sessionUpdate === kind);

    return {
      id: sessionId,
      modes,
      all,
      updates,
      text: (kind: `${'agent_message' | 'agent_thought' | 'user_message'}_chunk` = 'agent_message_chunk') =>
        updates(kind)
          .map(({ content }) => (content.type === 'text' ? content.text : ''))
          .join(''),
      /** Each call as the editor would now show it. */
      calls: () =>
        updates('tool_call').map((call) =>
          Object.assign(
            {},
            call,
            ...updates('tool_call_update').filter((each) => each.toolCallId === call.toolCallId),
          ),
        ),
      async prompt(...blocks: (string | acp.ContentBlock)[]) {
        const prompt = blocks.map((text) =>
          typeof text === 'string' ? { type: 'text' as const, text } : text,
        );

        return (await agent.request('session/prompt', { sessionId, prompt })).stopReason;
      },
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
  }

  return {
    agent,
    child,
    output,
    finished,
    introduction,
    permissions,

    async open(request: Partial<acp.NewSessionRequest> = {}) {
      const { sessionId, modes } = await agent.request('session/new', {
        cwd: machine.project,
        mcpServers: [],
        ...request,
      });

      return sessionOf(sessionId, modes);
    },

    async load(sessionId: string, method: 'session/load' | 'session/resume' = 'session/load') {
      const { modes } = await agent.request(method, { sessionId, cwd: machine.project, mcpServers: [] });

      return sessionOf(sessionId, modes);
    },

    close() {
      child.stdin.end();

      return finished;
    },
  };
}
