/** What a client may send on the socket. */

import * as z from 'zod/mini';
import { tryJson } from '../../platform/fallback.ts';
import { BananaError } from '../../protocol/errors.ts';

const MAX_NAME_CHARACTERS = 4096;

const name = z.string().check(z.minLength(1), z.maxLength(MAX_NAME_CHARACTERS));
const flag = z.nullish(z.boolean());
const optionalText = z.nullish(z.string());
const imageGenChange = z.object({
  enabled: flag,
  baseUrl: optionalText,
  model: optionalText,
  realtimeProgress: flag,
});

export type ImageGenChange = z.infer<typeof imageGenChange>;

export function frame<Type extends string, Shape extends z.core.$ZodShape>(
  type: Type,
  description: string,
  shape: Shape,
): z.ZodMiniObject<{ type: z.ZodMiniLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape }).check(z.meta({ title: type, description }));
}

const REQUESTS = [
  frame('auth', 'The first frame.', { token: z.nullish(z.string()) }),
  frame('chat', 'Runs a turn, after any that is under way.', {
    text: optionalText,
    attachments: z.nullish(z.array(z.union([name, z.object({ path: name })]))),
    browserElements: z.nullish(z.array(z.unknown())),
  }),
  frame('cancel', 'Stops the turn under way, and those that wait.', {}),
  frame('permission_response', 'Answers a ticket.', { ticketId: name, allowed: z.boolean(), session: flag }),
  frame('update_config', 'Replaces top-level settings for this connection, and with `save` on disk.', {
    config: z.record(z.string(), z.unknown()),
    save: flag,
  }),
  frame('set_workspace', 'Moves this connection and its chat to an absolute path.', { path: name }),
  frame('list_sessions', 'Lists the saved chats.', {}),
  frame('load_session', 'Continues a saved chat.', { sessionId: name }),
  frame('delete_session', 'Deletes a saved chat.', { sessionId: name }),
  frame('get_context', 'Tells the size and cost of the chat.', {}),
  frame('list_permissions', "Lists the chat's grants.", {}),
  frame('list_beta_features', 'Lists the beta features.', {}),
  frame('set_beta_features', 'Saves which beta features are on.', { features: z.array(name) }),
  frame('list_imagegen_models', "Lists an image server's models.", { baseUrl: optionalText }),
  frame('set_imagegen', 'Saves the settings of image generation.', {
    config: z.nullish(imageGenChange),
    imageGen: z.nullish(imageGenChange),
  }),
  frame('terminal_input', "Types into one of the chat's terminals.", {
    sessionId: name,
    input: optionalText,
  }),
  frame('jobs', 'Runs `/jobs` with this argument, during a turn too.', { argument: optionalText }),
  frame('browser_bridge_ready', "Ignored: the client's own browser is not driven.", {}),
  frame('browser_state', "Ignored: the client's own browser is not driven.", {}),
  frame('list_memories', 'Lists the remembered facts.', {}),
  frame('add_memory', 'Remembers a fact.', { fact: z.string() }),
  frame('delete_memory', 'Forgets a fact.', { id: name }),
  frame('clear_history', 'Makes the next turn begin a new chat.', {}),
  frame('clean', 'Summarises the conversation.', {}),
  frame('init', 'Writes a summary of the project into BANANA.md.', {}),
  frame('trigger_codex_login', "Runs the ChatGPT sign-in on the server's machine.", {}),
] as const;

export const requestSchema = z.discriminatedUnion('type', [...REQUESTS]);

export type SocketRequest = z.infer<typeof requestSchema>;

function problemOf({ path, ...issue }: z.core.$ZodIssue): string {
  const field = `"${path.join('.')}"`;

  if (path.length === 0 || path[0] === 'type') {
    const types = REQUESTS.flatMap(({ shape }) => shape.type.def.values).join(', ');

    return `A frame must be a JSON object whose "type" is one of: ${types}.`;
  }

  if (issue.code === 'invalid_union') {
    return `${field} must be a path, or an object with a "path".`;
  }

  return issue.code === 'invalid_type'
    ? `${field} is missing, or is not of type ${issue.expected === 'record' ? 'object' : issue.expected}.`
    : `${field} must have 1 to ${MAX_NAME_CHARACTERS} characters.`;
}

/** An error never quotes the frame, which may hold a secret. */
export function parseRequest(text: string): SocketRequest {
  const value = tryJson(text);

  if (value === undefined) {
    throw new BananaError('invalid_input', 'The frame is not valid JSON.');
  }

  const result = requestSchema.safeParse(value);

  if (!result.success) {
    throw new BananaError('invalid_input', result.error.issues.map(problemOf).join(' '));
  }

  return result.data;
}
