/** The vendor-neutral conversation. Adapters convert it to a wire format at send time. */
import * as z from 'zod/mini';

export const taskSchema = z.object({ text: z.string(), status: z.enum(['pending', 'doing', 'done']) });

/** Made at its first use, since a new chat reads no saved message. */
export const messageSchema = z.lazy(() => {
  const textPart = z.object({ type: z.literal('text'), text: z.string() });

  const imagePart = z.object({ type: z.literal('image'), mimeType: z.string(), base64: z.string() });

  const reasoningPart = z.object({
    type: z.literal('reasoning'),
    text: z.string(),
    /** What the vendor wants echoed, such as a signature. Only the model that made it gets it back. */
    opaque: z.optional(z.unknown()),
  });

  const toolCallPart = z.object({
    type: z.literal('tool_call'),
    /** Unique within a chat, whatever the provider sent. */
    id: z.string(),
    name: z.string(),
    /** JSON text, which may be malformed. */
    arguments: z.string(),
    /** The model's own spelling, where that is not ours. */
    written: z.optional(z.object({ name: z.string(), arguments: z.string() })),
    opaque: z.optional(z.unknown()),
  });

  const contentParts = z.array(z.discriminatedUnion('type', [textPart, imagePart]));

  /** A file's real path and the hash of its bytes when the model last saw or wrote it. */
  const fileVersion = z.object({ path: z.string(), hash: z.string() });

  const userMessage = z.object({
    role: z.literal('user'),
    content: contentParts,
    /** Written by the program (date, mode, interruptions), so never shown as the user's words. */
    note: z.optional(z.literal(true)),
    /** Typed during a turn, so it starts none. */
    steering: z.optional(z.literal(true)),
    /** The sender's own name for it, by which one that is sent twice is known. */
    id: z.optional(z.string()),
    /** What each part after the first came from, such as a mentioned path. The first is what the user typed. */
    attachments: z.optional(z.array(z.string())),
    seen: z.optional(z.array(fileVersion)),
  });

  const assistantMessage = z.object({
    role: z.literal('assistant'),
    content: z.array(z.discriminatedUnion('type', [textPart, reasoningPart, toolCallPart])),
    origin: z.object({ provider: z.string(), model: z.string() }),
    /** The dialect that its calls were made in, where that is not ours. */
    dialect: z.optional(z.string()),
    /** `interrupted` holds only the text shown before the user stopped the reply. */
    stop: z.enum(['end', 'length', 'refusal', 'interrupted']),
  });

  /** What a front end shows for a call. It is never sent to a model. */
  const callDisplay = z.object({
    /** The action's name, such as "Patch File". */
    title: z.string(),
    /** What it acts on, in one line: a path, a pattern or a command. */
    subject: z.string(),
    /** The whole command, for a call that runs one. */
    command: z.optional(z.string()),
    /** A unified diff, for a call that writes a file. */
    diff: z.optional(z.string()),
    /** The call writes a protected file, so its diff is only for the person at this machine. */
    isProtected: z.optional(z.literal(true)),
    /** All that the user should read before approving, such as the arguments of an MCP tool. */
    details: z.optional(z.string()),
    /** The model's whole task list, for a call that sets it. */
    tasks: z.optional(z.array(taskSchema)),
    /** The absolute paths of images that the call made. */
    pictures: z.optional(z.array(z.string())),
  });

  const toolMessage = z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    content: contentParts,
    isError: z.boolean(),
    display: z.optional(callDisplay),
    seen: z.optional(fileVersion),
    /** In place of `seen`, for a call that may write several files. */
    wrote: z.optional(z.array(fileVersion)),
    /** What the user typed as their reason for denying the call. */
    userSaid: z.optional(z.string()),
  });

  return z.discriminatedUnion('role', [userMessage, assistantMessage, toolMessage]);
});

export const toolSpecSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** A JSON Schema whose root is an object. */
  parameters: z.record(z.string(), z.unknown()),
});

/** Token counts as the provider reported them. The three input counts do not overlap. */
export const usageSchema = z.object({
  input: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteHour: z.optional(z.number()),
  output: z.number(),
  /** In dollars, where the provider itself says what it charged. */
  reportedCost: z.optional(z.number()),
});

type PartOf<Type> = Extract<Message['content'][number], { type: Type }>;

export type Message = z.infer<typeof messageSchema>;
export type UserMessage = Extract<Message, { role: 'user' }>;
export type AssistantMessage = Extract<Message, { role: 'assistant' }>;
export type ToolMessage = Extract<Message, { role: 'tool' }>;
export type TextPart = PartOf<'text'>;
export type ImagePart = PartOf<'image'>;
export type ReasoningPart = PartOf<'reasoning'>;
export type ToolCallPart = PartOf<'tool_call'>;
export type CallDisplay = NonNullable<ToolMessage['display']>;
export type FileVersion = NonNullable<ToolMessage['seen']>;
export type Task = z.infer<typeof taskSchema>;
export type ToolSpec = z.infer<typeof toolSpecSchema>;
export type Usage = z.infer<typeof usageSchema>;

/** A message's text, without its reasoning, calls or images. */
export function textOf(message: Message): string {
  return message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** What the user typed, without the files that came with it. */
export function typedTextOf(message: UserMessage): string {
  return message.content.find((part) => part.type === 'text')?.text ?? '';
}

export function callsOf(message: AssistantMessage): ToolCallPart[] {
  return message.content.filter((part) => part.type === 'tool_call');
}

/** The files that a message shows the model, or says that it wrote. */
export function versionsIn(message: Message): FileVersion[] {
  if (message.role === 'assistant') {
    return [];
  }

  return (message.role === 'tool' && message.wrote) || [message.seen ?? []].flat();
}

/** Every string in a JSON value, at any depth. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) {
    return Object.values(value).flatMap(stringsIn);
  }

  return typeof value === 'string' ? [value] : [];
}

/** A call's arguments, or undefined when they are not a JSON object. No text at all means no arguments. */
export function argumentsOf(call: ToolCallPart): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(call.arguments.trim() || '{}');

    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
