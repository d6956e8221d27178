/** The API as OpenAPI and JSON Schema, made from the schemas that type its requests and replies. */
import * as z from 'zod/mini';
import { HTTP_REPLIES, replySchema } from './replies.ts';
import { requestSchema } from './requests.ts';

type Json = Record<string, unknown>;

const BINARY = { type: 'string', format: 'binary' };

const VOICE_FIELDS = {
  model: { type: 'string', description: 'whisper-large-v3-turbo or whisper-large-v3.' },
  text: { type: 'string', description: 'Precedes the transcript.' },
  sessionId: { type: 'string', description: 'A saved chat to continue.' },
};

const FAILURES = {
  400: 'The audio, key, model or chat is missing or wrong.',
  401: 'The token is missing or wrong.',
  403: 'The Host or the Origin is not allowed.',
  413: 'The body is too large.',
  429: 'Too many voice requests are running.',
  500: 'The settings, the disk or a provider failed.',
};

function jsonSchemaOf(schema: z.ZodMiniType): Json {
  // As input, an object may have further fields, so a later release can add some.
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input' });

  return rest;
}

function response(description: string, name: keyof typeof HTTP_REPLIES): Json {
  return {
    description,
    content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } },
  };
}

function operation(
  operationId: string,
  summary: string,
  reply: keyof typeof HTTP_REPLIES,
  statuses: (keyof typeof FAILURES)[] = [401, 403, 500],
): Json {
  const failures = statuses.map((status) => [status, response(FAILURES[status], 'error')]);

  return {
    operationId,
    summary,
    responses: { 200: response(summary, reply), ...Object.fromEntries(failures) },
  };
}

function voiceOperation(): Json {
  const form = { type: 'object', required: ['file'], properties: { file: BINARY, ...VOICE_FIELDS } };

  return {
    ...operation('sendVoice', 'Transcribes speech, and runs a turn', 'voice', [400, 401, 403, 413, 429, 500]),
    parameters: [
      { name: 'x-groq-api-key', in: 'header', schema: { type: 'string' } },
      ...Object.entries(VOICE_FIELDS).map(([name, schema]) => ({ name, in: 'query', schema })),
    ],
    requestBody: {
      required: true,
      content: {
        'multipart/form-data': { schema: form },
        'audio/wav': { schema: BINARY },
        'audio/mpeg': { schema: BINARY },
      },
    },
  };
}

export function openApiDocument(version: string): Json {
  return {
    openapi: '3.1.0',
    info: { title: 'Banana', version, description: 'Chats run over a WebSocket on the same port.' },
    security: [{ bearer: [] }, { query: [] }],
    paths: {
      '/api/status': { get: operation('getStatus', 'The provider and the model', 'status') },
      '/api/sessions': { get: operation('listSessions', 'The saved chats, newest first', 'sessions') },
      '/api/config': { get: operation('getConfig', 'The settings, with secrets masked', 'config') },
      '/api/docs': { get: operation('getDocs', "The workspace's BANANA.md, else the help", 'docs') },
      '/api/voice': { post: voiceOperation() },
      '/api/openapi.json': { get: operation('getOpenApi', 'This document', 'document') },
      '/api/schemas/requests.json': {
        get: operation('getRequestSchema', 'The frames that a client sends', 'document'),
      },
      '/api/schemas/replies.json': {
        get: operation('getReplySchema', 'The frames that the server sends', 'document'),
      },
    },
    components: {
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        query: { type: 'apiKey', in: 'query', name: 'token' },
      },
      schemas: Object.fromEntries(
        Object.entries(HTTP_REPLIES).map(([name, schema]) => [name, jsonSchemaOf(schema)]),
      ),
    },
  };
}

export function socketSchema(side: 'requests' | 'replies'): Json {
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: `The ${side} of Banana's WebSocket`,
    ...jsonSchemaOf(side === 'requests' ? requestSchema : replySchema),
  };
}
