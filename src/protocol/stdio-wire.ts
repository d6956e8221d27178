/** The shapes of the stdio protocol, for both of its ends. Go writes `null` for what is absent. */
import * as z from 'zod/mini';
import { jobSchema } from './job-schema.ts';
import type { ToolSpec } from './messages.ts';

const MAX_ID_CHARACTERS = 200;
const MAX_CLIENT_TOOLS = 128;

const text = z.string();
const maybeText = z.nullish(text);
const fields = z.record(text, z.unknown());
const sessionId = text.check(z.maxLength(MAX_ID_CHARACTERS));
const filled = text.check(z.regex(/\S/));

const functionTool = z.object({
  function: z.object({
    name: text.check(z.regex(/^[\w-]{1,64}$/)),
    description: maybeText,
    parameters: z.nullish(fields),
  }),
});

const flatCall = z.object({ id: maybeText, name: text, arguments: maybeText });

/** A model's call, flat or in OpenAI's form. */
const modelCall = z.union([
  flatCall,
  z.pipe(
    z.object({ id: maybeText, function: flatCall }),
    z.transform((call) => ({ ...call.function, id: call.id })),
  ),
]);

const role = z.enum(['user', 'assistant', 'system', 'tool']);

export const failureSchema = z.object({ code: text, message: text });

export const toolCallSchema = z.object({
  id: text,
  name: text,
  args: z.nullish(fields),
  status: maybeText,
  result: maybeText,
  error: maybeText,
});

const savedMessage = z.object({
  id: maybeText,
  role,
  content: maybeText,
  tool_calls: z.nullish(z.array(toolCallSchema)),
  created_at: maybeText,
});

const savedSession = z.object({
  session_id: text,
  title: maybeText,
  updated_at: text,
  message_count: z.nullish(z.number()),
  work_dir: maybeText,
  preview: maybeText,
});

const nothing = z.object({});
const ofSession = z.object({ session_id: sessionId });
const cancelled = z.object({ cancelled: z.nullish(z.boolean()) });

const METHODS = {
  ping: { params: nothing, result: z.object({ version: text, uptime_ms: z.nullish(z.number()) }) },
  'chat.start': {
    params: z.object({
      message: filled,
      session_id: z.nullish(sessionId),
      files: z.nullish(z.array(text)),
      work_dir: maybeText,
      prompt_type: z.nullish(z.enum(['', 'code', 'ask', 'plan', 'agent'])),
      tools: z.nullish(z.array(functionTool).check(z.maxLength(MAX_CLIENT_TOOLS))),
      metadata: z.nullish(fields),
    }),
    result: z.object({ session_id: maybeText }),
  },
  'chat.cancel': { params: ofSession, result: cancelled },
  'chat.jobs': {
    params: z.object({ session_id: sessionId, argument: maybeText }),
    result: z.object({ text, jobs: z.array(jobSchema) }),
  },
  'approval.respond': {
    params: z.object({ session_id: sessionId, tool_call_id: text, approved: z.boolean() }),
    result: nothing,
  },
  'session.list': { params: nothing, result: z.object({ sessions: z.nullish(z.array(savedSession)) }) },
  'session.load': {
    params: ofSession,
    result: z.object({ messages: z.nullish(z.array(savedMessage)), omitted: z.nullish(z.number()) }),
  },
  'session.delete': { params: ofSession, result: z.object({ deleted: z.boolean() }) },
  'provider.list': { params: nothing, result: z.object({ providers: z.array(z.unknown()) }) },
  'tool.list': { params: nothing, result: z.object({ tools: z.array(z.unknown()) }) },
  'mcp.list': { params: nothing, result: z.object({ servers: z.array(z.unknown()) }) },
  'llm.chat': {
    params: z.object({
      messages: z.array(
        z.object({
          role,
          content: maybeText,
          tool_calls: z.nullish(z.array(modelCall)),
          tool_call_id: maybeText,
        }),
      ),
      model: maybeText,
      max_tokens: z.nullish(z.number()),
      temperature: z.nullish(z.number()),
      tools: z.nullish(z.array(functionTool)),
    }),
    result: z.object({
      content: maybeText,
      finish_reason: maybeText,
      tool_calls: z.nullish(z.array(modelCall)),
    }),
  },
  'llm.cancel': { params: z.object({ request_id: text }), result: cancelled },
  'shell.run': {
    params: z.object({
      command: filled,
      cwd: maybeText,
      timeout_ms: z.nullish(z.int().check(z.nonnegative())),
    }),
    result: z.object({
      exit_code: z.int(),
      stdout: maybeText,
      stderr: maybeText,
      elapsed_ms: z.nullish(z.number()),
      timed_out: z.nullish(z.boolean()),
    }),
  },
  'tool.call': {
    params: z.object({
      session_id: z.nullish(sessionId),
      id: filled.check(z.maxLength(MAX_ID_CHARACTERS)),
      name: filled,
      args: z.nullish(fields),
    }),
    result: z.object({ result: z.optional(z.unknown()), error: maybeText }),
  },
};

export type Method = keyof typeof METHODS;
export type Params<Name extends Method> = z.infer<(typeof METHODS)[Name]['params']>;
export type Result<Name extends Method> = z.infer<(typeof METHODS)[Name]['result']>;
export type FunctionTool = z.infer<typeof functionTool>;
export type WireCall = z.infer<typeof toolCallSchema>;
export type WireMessage = z.infer<typeof savedMessage>;
export type WireSession = z.infer<typeof savedSession>;

export interface WireEvent {
  type: string;
  session_id?: string;
  data?: unknown;
}

/** The `error` of a reply. The other end's code may be any string. */
export class WireError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** `what` names the value in the error. */
export function readShape<Value>(schema: z.ZodMiniType<Value>, value: unknown, what: string): Value {
  const { data, error } = schema.safeParse(value ?? {});

  if (!error) {
    return data;
  }

  const [issue] = error.issues;
  const place = issue?.path.length ? `"${issue.path.join('.')}" in ${what}` : `The whole of ${what}`;
  const problem =
    issue?.code === 'invalid_type' ? `must be of type ${issue.expected}` : 'is not a valid value';

  throw new WireError('bad_params', `${place} ${problem}.`);
}

export function readParams<Name extends Method>(method: Name, value: unknown): Params<Name> {
  return readShape<unknown>(METHODS[method].params, value, `the params of ${method}`) as Params<Name>;
}

export function readResult<Name extends Method>(method: Name, value: unknown): Result<Name> {
  return readShape<unknown>(METHODS[method].result, value, `the result of ${method}`) as Result<Name>;
}

export function specOfFunction({ function: { name, description, parameters } }: FunctionTool): ToolSpec {
  return {
    name,
    description: description ?? '',
    parameters: parameters ?? { type: 'object', properties: {} },
  };
}
