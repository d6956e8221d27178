/**
 * What each hosted route asks on top of its wire format: its paths, its key's header, its fields and its errors.
 * Written from the vendors' SDKs and docs and other clients' reports, apart from the program's own rows.
 */
import type { IncomingHttpHeaders } from 'node:http';

export class RouteRefusal extends Error {
  constructor(
    readonly status: number,
    /** Absent for an answer with no body. */
    readonly body?: object,
  ) {
    super(JSON.stringify(body));
  }
}

interface Body {
  model?: string;
  messages?: { role: string; tool_calls?: unknown; reasoning_content?: string }[];
  [field: string]: unknown;
}

interface Route {
  /** Each path, and the path of the plain API that it stands for. */
  paths: [RegExp, string][];
  keyHeader?: string;
  badKey: RouteRefusal;
  tooLong: RouteRefusal;
  /** Says what is wrong with a request. */
  fault?(body: Body, headers: IncomingHttpHeaders, path: string): string | false | undefined;
}

const refusal = (status: number, message: string, more = {}) =>
  new RouteRefusal(status, { error: { message, ...more } });

const chatAt = (root: string): Route['paths'] => [
  [new RegExp(`^${root}/(chat/completions|models)$`), '/v1/$1'],
];
const replies = ({ messages = [] }: Body) => messages.filter(({ role }) => role === 'assistant');

const refusesReasoningContent = (body: Body) =>
  replies(body).some((reply) => 'reasoning_content' in reply) &&
  "property 'reasoning_content' is unsupported";

const VERTEX = '^/v1/projects/[\\w-]+/locations/[\\w-]+/publishers';

const ROUTES = {
  xai: {
    paths: [[/^\/v1\/(responses|models)$/, '/v1/$1']],
    badKey: new RouteRefusal(400, {
      code: 'invalid-argument',
      error: 'Incorrect API key provided: xa***ey.',
    }),
    tooLong: new RouteRefusal(400, {
      error: "This model's maximum prompt length is 256000 but the request contains 300000 tokens.",
    }),
  },
  groq: {
    paths: chatAt('/openai/v1'),
    badKey: refusal(401, 'Invalid API Key', { code: 'invalid_api_key' }),
    tooLong: refusal(400, 'Please reduce the length of the messages or completion.'),
    fault: refusesReasoningContent,
  },
  zai: {
    paths: chatAt('/api/paas/v4'),
    badKey: refusal(401, 'token expired or incorrect', { code: '401' }),
    tooLong: refusal(400, 'Prompt too long', { code: '1261' }),
  },
  cerebras: {
    paths: chatAt('/v1'),
    badKey: new RouteRefusal(401, { message: 'Wrong API Key', code: 'wrong_api_key' }),
    tooLong: new RouteRefusal(400),
    fault: refusesReasoningContent,
  },
  together: {
    paths: chatAt('/v1'),
    badKey: refusal(401, 'Invalid API key provided.', { code: 'invalid_api_key' }),
    tooLong: refusal(
      400,
      "The input (300000 tokens) is longer than the model's context length (262144 tokens).",
    ),
  },
  fireworks: {
    paths: chatAt('/inference/v1'),
    badKey: refusal(401, 'The API key you provided is invalid.', { code: 'UNAUTHORIZED' }),
    tooLong: refusal(400, 'The prompt is too long: 300000, model maximum context length: 262144'),
    fault: ({ model }) =>
      !model?.startsWith('accounts/') && 'Model not found, inaccessible, and/or not deployed',
  },
  minimax: {
    paths: [[/^\/anthropic\/v1\/(messages|models)$/, '/v1/$1']],
    keyHeader: 'x-api-key',
    badKey: refusal(401, 'login fail', { type: 'authentication_error' }),
    tooLong: refusal(400, 'invalid params, context window exceeds limit (2013)'),
  },
  'kimi-code': {
    paths: chatAt('/coding/v1'),
    badKey: refusal(401, 'The API Key appears to be invalid', { type: 'invalid_authentication_error' }),
    tooLong: refusal(400, 'Your request exceeded model token limit: 262144'),
    fault: (body) =>
      replies(body).some((reply) => reply.tool_calls && !reply.reasoning_content) &&
      'thinking is enabled but reasoning_content is missing in assistant tool call message',
  },
  azure: {
    paths: [[/^\/openai\/v1\/responses$/, '/v1/responses']],
    keyHeader: 'api-key',
    badKey: refusal(401, 'Access denied due to invalid subscription key or wrong API endpoint.', {
      code: '401',
    }),
    tooLong: refusal(400, 'Your input exceeds the context window.', { code: 'context_length_exceeded' }),
  },
  bedrock: {
    paths: [
      [/^\/openai\/v1\/responses$/, '/v1/responses'],
      [/^\/anthropic\/v1\/messages$/, '/v1/messages'],
    ],
    badKey: new RouteRefusal(403, {
      Message: 'Authentication failed: Please make sure your API Key is valid.',
    }),
    tooLong: new RouteRefusal(400, { message: 'Input is too long for requested model.' }),
    fault: ({ model }, _, path) =>
      model?.includes('claude') !== path.startsWith('/anthropic') && 'The model does not support this API',
  },
  vertex: {
    paths: [
      [new RegExp(`${VERTEX}/google/models/(gemini[^/]+:streamGenerateContent)$`), '/v1beta/models/$1'],
      [new RegExp(`${VERTEX}/anthropic/models/claude[^/]+:streamRawPredict$`), '/v1/messages'],
    ],
    badKey: refusal(401, 'Request had invalid authentication credentials.', { status: 'UNAUTHENTICATED' }),
    tooLong: refusal(400, 'The input token count is 1200000 but model only supports up to 1048576.'),
    fault: (body, _, path) =>
      path.endsWith(':streamRawPredict') &&
      ('model' in body
        ? 'model: Extra inputs are not permitted'
        : body.anthropic_version !== 'vertex-2023-10-16' && 'anthropic_version: Field required'),
  },
} satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;

const BYTES_PER_TOKEN = 4;

/** Holds a request to the route's rules, and gives it back as the plain API would have got it. */
export function enterRoute(
  name: RouteName,
  { path, headers, raw }: { path: string; headers: IncomingHttpHeaders; raw: string },
  { apiKey, contextLength }: { apiKey?: string; contextLength: number },
) {
  const { paths, keyHeader = 'authorization', badKey, tooLong, fault }: Route = ROUTES[name];
  const match = paths.find(([pattern]) => pattern.test(path));
  const body: Body = raw ? JSON.parse(raw) : {};

  if (!match) {
    throw refusal(404, `Unknown path ${path}`);
  }

  if (apiKey && headers[keyHeader] !== (keyHeader === 'authorization' ? `Bearer ${apiKey}` : apiKey)) {
    throw badKey;
  }

  const message = raw && fault?.(body, headers, path);

  if (message) {
    throw refusal(400, message);
  }

  if (raw.length > contextLength * BYTES_PER_TOKEN) {
    throw tooLong;
  }

  const model = /([^/]+):streamRawPredict$/.exec(path)?.[1];
  const { anthropic_version: _, ...rest } = body;

  return {
    path: path.replace(...match),
    ...(model && { body: { ...rest, model }, headers: { ...headers, 'anthropic-version': '2023-06-01' } }),
  };
}
