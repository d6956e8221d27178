/** What travels sealed between a machine and its phone. Every string may hold untrusted text. */
import * as z from 'zod/mini';

const text = z.optional(z.string());

const chatSchema = z.object({
  id: z.string(),
  title: text,
  /** The name of the workspace's folder. */
  folder: z.string(),
  model: z.string(),
  /** The turn under way, which Stop must name. Absent while the chat is idle. */
  turnId: text,
  open: z.boolean(),
});

const actionSchema = z.object({
  toolName: z.string(),
  /** Such as "Patch File". */
  title: z.string(),
  /** A path, a pattern or a command, in one line. */
  subject: z.string(),
  command: text,
  /** A unified diff. */
  diff: text,
  /** Plain text: an MCP tool's arguments, or the summary that stands for a new file. */
  details: text,
  /** Too large to send whole. A request for it can be denied from the phone, but not approved. */
  partial: z.optional(z.literal(true)),
});

const requestSchema = z.object({
  id: z.string(),
  /** The stream of the process that asks, to which the answer is addressed. */
  origin: z.string(),
  chatId: z.string(),
  /** The chat's title or folder, for a notification. */
  chatName: z.string(),
  callId: z.string(),
  action: actionSchema,
  reason: text,
  risk: z.enum(['low', 'medium', 'high']),
});

const requestPayload = z.object({ type: z.literal('request'), request: requestSchema });

const closedPayload = z.object({
  type: z.literal('closed'),
  requestId: z.string(),
  chatId: z.string(),
  callId: z.string(),
  /** `elsewhere`: another client answered first, or the turn was stopped. */
  outcome: z.enum(['approved', 'denied', 'elsewhere']),
});

const unpairPayload = z.object({ type: z.literal('unpair') });

export const machinePayloadSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('chat'), chat: chatSchema }),
  z.object({ type: z.literal('reply'), chatId: z.string(), markdown: z.string() }),
  /** `agent` is the label of the sub-agent that makes the call. */
  z.object({
    type: z.literal('call'),
    chatId: z.string(),
    callId: z.string(),
    action: actionSchema,
    agent: text,
  }),
  z.object({ type: z.literal('call_end'), chatId: z.string(), callId: z.string(), failed: z.boolean() }),
  z.object({
    type: z.literal('turn_end'),
    chatId: z.string(),
    outcome: z.enum(['done', 'interrupted', 'failed']),
  }),
  requestPayload,
  closedPayload,
  unpairPayload,
]);

/**
 * A request too large for a push comes as a `partial` excerpt. A pushed stream is named after its request, so a
 * closing that overtakes the request makes that a replay.
 */
export const pushPayloadSchema = z.discriminatedUnion('type', [
  requestPayload,
  z.object({ type: z.literal('closed'), requestId: z.string() }),
  /** A chat asks what no button can answer, or its turn has ended. A question's `closed` names its `id`. */
  z.object({
    type: z.literal('news'),
    id: z.string(),
    chatId: z.string(),
    chatName: z.string(),
    about: z.enum(['question', 'done', 'failed']),
    /** The start of the question, the reply or the failure. It may be empty. */
    text: z.string(),
  }),
]);

export const phonePayloadSchema = z.discriminatedUnion('type', [
  /** `digest` is of the request as the phone showed it. */
  z.object({
    type: z.literal('answer'),
    requestId: z.string(),
    decision: z.enum(['approve', 'deny']),
    digest: z.string(),
  }),
  z.object({ type: z.literal('stop'), chatId: z.string(), turnId: z.string() }),
  /** The phone has missed messages, and asks for the open chats and requests again. */
  z.object({ type: z.literal('refresh') }),
  unpairPayload,
]);

/** Each side's last message in a handshake, which proves that it holds the key. */
export const greetingSchema = z.object({
  type: z.literal('greeting'),
  name: z.string().check(z.maxLength(200)),
});

export type RemoteChat = z.infer<typeof chatSchema>;
export type Action = z.infer<typeof actionSchema>;
export type ApprovalRequest = z.infer<typeof requestSchema>;
export type Outcome = z.infer<typeof closedPayload>['outcome'];
export type MachinePayload = z.infer<typeof machinePayloadSchema>;
export type PushPayload = z.infer<typeof pushPayloadSchema>;
export type PhonePayload = z.infer<typeof phonePayloadSchema>;
export type Decision = Extract<PhonePayload, { type: 'answer' }>['decision'];
