/** What the server sends, on the socket and over HTTP. */
import * as z from 'zod/mini';
import { jobSchema } from '../../protocol/job-schema.ts';
import { frame } from './requests.ts';

const text = z.string();
const textOrNull = z.nullable(text);

const usage = z
  .nullable(
    z.object({ cost: text, savings: text, rawCost: z.number(), estimated: z.optional(z.literal(true)) }),
  )
  .check(z.describe("The whole chat's, in dollars. Null when a price is not known."));

const meta = z.object({ uuid: text, title: text, updatedAt: text, provider: textOrNull, model: textOrNull });

const config = z.looseObject({ provider: textOrNull, model: textOrNull });

const message = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: text,
  tool_calls: z.optional(
    z.array(
      z.object({
        id: text,
        type: z.literal('function'),
        function: z.object({ name: text, arguments: text }),
      }),
    ),
  ),
  tool_call_id: z.optional(text),
});

const parts = { system: z.number(), chat: z.number(), tools: z.number(), other: z.number() };

const order = { requestId: text, model: text, steps: z.number(), prompt: text };

const images = z.array(
  z.object({
    index: z.number(),
    path: text,
    url: textOrNull,
    b64_json: textOrNull,
    mime_type: text,
    ...order,
  }),
);

export const replySchema = z.discriminatedUnion('type', [
  frame('auth_success', 'The token is right.', {}),
  frame('error', 'A request failed. For `chat`, it takes the place of `done`.', { message: text }),
  frame('session_started', 'The turn begins a chat with a new id.', { sessionId: text, title: text }),
  frame('chunk', 'More of the reply.', { content: text }),
  frame('retry', 'The model is asked again. `discard` is the streamed text that is now void.', {
    message: text,
    discard: text,
  }),
  frame('warning', 'Something that the user should know of this turn.', { message: text }),
  frame('attachments_dropped', 'The turn goes on without these files.', {
    attachments: z.array(z.object({ path: text, reason: text })),
  }),
  frame('tool_start', 'A call begins.', { tool: text }),
  frame('tool_end', 'The oldest unfinished call ends.', { result: text }),
  frame('permission_requested', 'A call waits for `permission_response`.', {
    ticketId: text,
    action: text,
    details: text,
    reason: z.optional(text),
    personOnly: z.optional(z.literal(true)),
  }),
  frame('permission_closed', 'A ticket was answered elsewhere, or its turn was stopped.', { ticketId: text }),
  z.catchall(
    frame('image_generation_progress', 'An image is on its way. Further fields depend on the phase.', {
      requestId: text,
      phase: z.enum(['queued', 'start', 'progress', 'fallback']),
    }),
    z.unknown(),
  ),
  frame('image_generation_result', 'The images are saved.', {
    ok: z.literal(true),
    created: z.number(),
    images,
    ...order,
  }),
  frame('done', 'The turn is over and saved.', {
    finalResponse: text,
    usage,
    sessionId: text,
    generatedImages: images,
    cancelled: z.optional(z.literal(true)),
    failedCheck: z.optional(text),
  }),
  frame('config_updated', 'The settings, with secrets masked.', { config }),
  frame('workspace_updated', 'The connection has moved.', { path: text }),
  frame('sessions_list', 'Newest first.', { sessions: z.array(meta) }),
  frame('session_loaded', 'The id is that of a copy when the chat is open elsewhere.', {
    sessionId: text,
    title: text,
    messages: z.array(message),
  }),
  frame(
    'session_deleted',
    '`sessions_list` follows. After the active chat, the next turn begins a new one.',
    {
      sessionId: text,
      active: z.boolean(),
    },
  ),
  frame('context_info', 'The tokens of the conversation. The parts are estimates.', {
    breakdown: z.object({ total: z.number(), ...parts, percentages: z.object(parts) }),
    cost: usage,
  }),
  frame('permissions_list', "The chat's grants, in words.", { permissions: z.array(text) }),
  frame('beta_features', 'All of them, and the names of those that are on.', {
    features: z.array(
      z.object({ name: text, label: text, description: text, enabled: z.boolean(), beta: z.literal(true) }),
    ),
    enabled: z.array(text),
  }),
  frame('imagegen_models', 'What the image server offers.', { baseUrl: text, models: z.array(text) }),
  frame('terminal_output', 'What the terminal then showed.', { sessionId: text, result: text }),
  frame('jobs_list', "What `/jobs` said, and the chat's jobs after it.", { text, jobs: z.array(jobSchema) }),
  frame('memories_list', 'The records as stored.', {
    memories: z.array(z.looseObject({ id: text, fact: text, createdAt: z.optional(text) })),
  }),
  frame('memory_added', 'The fact is remembered.', { id: text, fact: text }),
  frame('memory_deleted', 'The fact is forgotten.', { id: text }),
  frame('history_cleared', 'The next turn begins a new chat.', {}),
  frame('clean_complete', 'What the model is given from now on.', {
    summary: text,
    messages: z.array(message),
  }),
  frame('init_complete', 'BANANA.md is written.', { summary: text }),
  frame('codex_login_started', 'The sign-in is running.', { message: text }),
  frame('codex_login_finished', 'The sign-in is over.', { success: z.boolean(), error: z.optional(text) }),
]);

export const HTTP_REPLIES = {
  error: z.object({ error: text }),
  status: z.object({ status: z.literal('running'), provider: textOrNull, model: textOrNull }),
  sessions: z.array(meta),
  config,
  docs: z.object({ docs: text }),
  voice: z.object({
    type: z.literal('voice_done'),
    transcript: text,
    finalResponse: text,
    usage,
    sessionId: text,
  }),
  document: z.looseObject({}),
};

export type Reply = z.infer<typeof replySchema>;
export type HttpReply<Name extends keyof typeof HTTP_REPLIES> = z.infer<(typeof HTTP_REPLIES)[Name]>;
export type WireUsage = z.infer<typeof usage>;
export type WireMessage = z.infer<typeof message>;
