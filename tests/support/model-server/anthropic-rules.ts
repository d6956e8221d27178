/** What the Messages API refuses. */
import { createHash, type Hash } from 'node:crypto';
import type {
  MessageCreateParamsStreaming as Body,
  ContentBlockParam,
  MessageParam,
} from '@anthropic-ai/sdk/resources/messages';
import { type Context, demand } from './wire.ts';

const MAX_CACHE_MARKERS = 4;
const CALL_ID = /^[A-Za-z0-9_-]{1,64}$/;
const BINDS_THINKING = /(opus|sonnet|haiku)-5-[5-9]|fable-5-[1-9]/;
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

/** Only a reply that was paused may be a request's last message. */
export const pausedTexts = new Set<string>();

export function blocksOf({ content }: Pick<MessageParam, 'content'>): ContentBlockParam[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function withoutMarkers(value: unknown): string {
  return JSON.stringify(value, (key, inner) => (key === 'cache_control' ? undefined : inner));
}

/** Hashes the conversation, showing `visit` each thinking block and what came before its message. */
function hashConversation(body: Body, visit?: (thinking: string, signature: string, prefix: Hash) => void) {
  const hash = createHash('sha256').update(withoutMarkers([body.system, body.tools]));

  for (const message of body.messages) {
    const prefix = hash.copy();

    for (const block of blocksOf(message)) {
      if (block.type === 'thinking') {
        visit?.(block.thinking, block.signature, prefix.copy());
      } else {
        hash.update(withoutMarkers([message.role, block]));
      }
    }
  }

  return hash;
}

function seal(model: string, thinking: string): string {
  return createHash('sha256').update(`${model}\n${thinking}`).digest('base64');
}

/** It depends on nothing that the server remembers, so a resumed chat may use a new server. */
export function signatureOf(body: Body, thinking: string): string {
  return `${seal(body.model, thinking)}.${hashConversation(body).digest('base64')}`;
}

function checkThinking(body: Body, { headers }: Context) {
  const asksToDrop = JSON.stringify(body.thinking ?? {}).includes('"drop_block"');
  const isBound = BINDS_THINKING.test(body.model) && !asksToDrop;

  demand(!asksToDrop || headers['anthropic-beta']?.includes(BINDING_BETA), 'block_binding needs its beta');
  demand(
    body.thinking?.type !== 'adaptive' || !/claude-3|-4-[015]\b/.test(body.model),
    'adaptive thinking is not supported on this model',
  );

  hashConversation(body, (thinking, signature, prefix) => {
    const [sealed, bound] = String(signature).split('.');

    demand(sealed === seal(body.model, thinking), 'Invalid `signature` in `thinking` block');
    demand(!isBound || bound === prefix.digest('base64'), 'a `thinking` block is bound to another prefix');
  });
}

function checkEffort({ model, output_config }: Body) {
  const effort = output_config?.effort;
  const isRefused =
    /haiku-4-5|sonnet-4-5/.test(model) ||
    (/opus-4-5/.test(model) && (effort === 'xhigh' || effort === 'max')) ||
    (/-4-6/.test(model) && effort === 'xhigh');

  if (effort) {
    demand(/^(low|medium|high|xhigh|max)$/.test(effort), `unknown effort level '${effort}'`);
    demand(!isRefused, `This model does not support effort level '${effort}'`);
  }
}

function checkBlock(block: ContentBlockParam, callIds: Set<string>) {
  if (block.type === 'text') {
    demand(block.text.trim(), 'text content blocks must contain non-whitespace text');
  }

  if (block.type === 'tool_use') {
    demand(CALL_ID.test(block.id), `tool_use.id must match ${CALL_ID.source}`);
    demand(!callIds.has(block.id), '`tool_use` ids must be unique');
    demand(block.name, 'tool_use.name must have at least 1 character');
    demand(block.input?.constructor === Object, 'tool_use.input must be an object');
    callIds.add(block.id);
  }

  if (block.type === 'tool_result') {
    demand(!block.is_error || block.content?.length, 'content cannot be empty if `is_error` is true');

    for (const part of Array.isArray(block.content) ? block.content : []) {
      demand(!block.is_error || part.type === 'text', 'all content must be text if `is_error` is true');
      demand(part.type !== 'text' || part.text.trim(), 'text content blocks must be non-empty');
    }
  }
}

function checkMessages(messages: MessageParam[]) {
  const callIds = new Set<string>();
  let expectedResults = 0;

  for (const message of messages) {
    const blocks = blocksOf(message);
    const leadingResults = blocks.slice(0, expectedResults).filter((block) => block.type === 'tool_result');

    demand(blocks.length > 0, 'all messages must have non-empty content');
    demand(
      leadingResults.length === expectedResults,
      '`tool_result` blocks must be first in the next message',
    );
    expectedResults = blocks.filter((block) => block.type === 'tool_use').length;

    for (const block of blocks) {
      checkBlock(block, callIds);
    }
  }

  const last = messages.at(-1);
  const ending = last && blocksOf(last).at(-1);
  const resumes = ending?.type === 'text' && [...pausedTexts].some((text) => ending.text.endsWith(text));

  demand(last?.role === 'user' || resumes, 'the conversation must end with a user message');
}

/** Only a PNG's size is read. */
function checkImages({ model, messages }: Body) {
  const images = messages
    .flatMap(blocksOf)
    .flatMap((block): { type: string; source?: unknown }[] =>
      block.type === 'tool_result' && Array.isArray(block.content) ? block.content : [block],
    )
    .filter((block) => block.type === 'image');
  const maxSide = images.length > 20 ? 2000 : 8000;

  demand(images.length <= (/-4-5/.test(model) ? 100 : 600), 'Too much media: too many images');

  for (const { source } of images) {
    const header = Buffer.from(Object(source).data.slice(0, 32), 'base64');
    const isPng = header.length === 24 && header.includes('IHDR');

    demand(
      !isPng || Math.max(header.readUInt32BE(16), header.readUInt32BE(20)) <= maxSide,
      `At least one of the image dimensions exceed max allowed size: ${maxSide} pixels`,
    );
  }
}

export function checkRequest(body: Body, context: Context) {
  const system = blocksOf({ content: body.system ?? [] });
  const markable = [body, ...(body.tools ?? []), ...system, ...body.messages.flatMap(blocksOf)];
  const markers = markable.filter((item) => 'cache_control' in item);

  demand(context.headers['anthropic-version'], 'anthropic-version: header is required');
  demand(body.max_tokens > 0, 'max_tokens: Field required');
  demand(markers.length <= MAX_CACHE_MARKERS, 'A maximum of 4 blocks with cache_control may be provided');

  for (const block of system) {
    checkBlock(block, new Set());
  }

  for (const tool of body.tools ?? []) {
    const schema = 'input_schema' in tool ? tool.input_schema : undefined;

    demand(schema?.type === 'object', 'input_schema.type must be object');
    demand(
      !(schema.anyOf || schema.oneOf || schema.allOf),
      'input_schema has a top-level anyOf, oneOf or allOf',
    );
  }

  checkMessages(body.messages);
  checkImages(body);
  checkEffort(body);
  checkThinking(body, context);
}
