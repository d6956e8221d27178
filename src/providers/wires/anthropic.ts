/** Anthropic's Messages format. */

import type { BetaThinkingConfigAdaptive } from '@anthropic-ai/sdk/resources/beta/messages';
import type {
  Base64ImageSource,
  CacheControlEphemeral,
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  TextBlockParam,
  ToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import type { AssistantMessage, ImagePart, TextPart, ToolMessage } from '../../protocol/messages.ts';
import { abilitiesOf, effortOf, parseClaudeId } from '../abilities.ts';
import { assembleBody, cachePieces, toPiece } from '../body.ts';
import { sessionHeaders } from '../cache-key.ts';
import { createTurnReader, imagesIn, type MessageGroup } from '../history.ts';
import { withinClaudeImageLimits } from '../images/claude-limits.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { withoutRefusedSignatures } from '../refused-signatures.ts';
import { Reply } from '../reply.ts';
import { type Workaround, withWorkarounds } from '../retries.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { createAnthropicReader } from './anthropic-reader.ts';

const VERTEX_VERSION = 'vertex-2023-10-16';
const MAX_OUTPUT_TOKENS = 64_000;
const OLDER_MAX_OUTPUT_TOKENS = 32_000;
const FAST_BETA = 'fast-mode-2026-02-01';
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

/**
 * The last two user turns carry a cache marker. The earlier one is where the previous request wrote,
 * which the API's own short look back misses after a step with many calls.
 */
const MARKED_TURNS = 3;

interface ClaudeOptions {
  fields: Pick<MessageCreateParamsStreaming, 'model' | 'max_tokens' | 'output_config' | 'speed'> & {
    thinking?: BetaThinkingConfigAdaptive;
  };
  betas: string[];
}

/** What each Claude model takes, read from its id so that a new model needs no new row. */
function claudeOptions(connection: Connection, takesBinding = true): ClaudeOptions {
  const { family, version } = parseClaudeId(connection.model);
  const isFast = version > 0 && connection.model.endsWith('-fast');
  const { maxOutput } = abilitiesOf(connection);
  const effort = effortOf(connection);
  const usualOutput = version >= 4.5 ? MAX_OUTPUT_TOKENS : OLDER_MAX_OUTPUT_TOKENS;

  // These tie thinking to all that came before it. Unless told to drop it, they refuse a chat for good
  // once its prefix or the key's organisation has changed.
  const bindsThinking = takesBinding && version >= (family === 'fable' ? 5.1 : 5.5);
  // Another vendor's model that has effort levels thinks only when it is asked to.
  const thinks = version >= 4.6 || (version === 0 && effort !== undefined);

  const thinking: BetaThinkingConfigAdaptive = {
    type: 'adaptive',
    ...(version >= 4.7 && { display: 'summarized' }),
    ...(bindsThinking && { block_binding: { prefix_mismatch_behavior: 'drop_block' } }),
  };

  return {
    fields: {
      model: isFast ? connection.model.replace(/-fast$/, '') : connection.model,
      max_tokens: Math.min(maxOutput ?? usualOutput, MAX_OUTPUT_TOKENS),
      ...(thinks && { thinking }),
      ...(effort && { output_config: { effort } }),
      ...(isFast && { speed: 'fast' }),
    },
    // Ours take the header's place, so the user's own go with them.
    betas: [...(isFast ? [FAST_BETA] : []), ...(bindsThinking ? [BINDING_BETA] : [])].concat(
      connection.headers?.['anthropic-beta'] ?? [],
    ),
  };
}

function contentBlock(part: TextPart | ImagePart): TextBlockParam | ImageBlockParam {
  if (part.type === 'text') {
    return { type: 'text', text: part.text };
  }

  const mediaType = part.mimeType as Base64ImageSource['media_type'];

  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: part.base64 } };
}

function thinkingBlocks(thinking: string, opaque: unknown): ContentBlockParam[] {
  const { signature, redacted } = Object(opaque);

  if (redacted) {
    return [{ type: 'redacted_thinking', data: redacted }];
  }

  return signature ? [{ type: 'thinking', thinking, signature }] : [];
}

function replyBlocks(part: AssistantMessage['content'][number]): ContentBlockParam[] {
  switch (part.type) {
    case 'text':
      return [contentBlock(part)];
    case 'reasoning':
      return thinkingBlocks(part.text, part.opaque);
    default:
      return [{ type: 'tool_use', id: part.id, name: part.name, input: JSON.parse(part.arguments) }];
  }
}

function resultBlock({ callId, content, isError }: ToolMessage): ToolResultBlockParam {
  return {
    type: 'tool_result',
    tool_use_id: callId,
    content: content.filter((part) => part.type === 'text' || !isError).map(contentBlock),
    ...(isError && { is_error: true }),
  };
}

function toMessages(turn: MessageGroup, marker?: CacheControlEphemeral): MessageParam[] {
  if (turn.side === 'assistant') {
    return [{ role: 'assistant', content: turn.parts.flatMap(replyBlocks) }];
  }

  // An error result may not hold images, so they follow the results.
  const displaced = turn.results.flatMap((result) => (result.isError ? imagesIn(result.content) : []));
  const content = [...turn.results.map(resultBlock), ...[...displaced, ...turn.parts].map(contentBlock)];
  const last = content.at(-1);

  if (last && marker) {
    last.cache_control = marker;
  }

  return [{ role: 'user', content }];
}

/** Vertex takes the model in the path, and the format's version in the body. */
function endpointOf({ vendor }: Connection, model: string): { path: string; fields?: object } {
  if (vendor.login !== 'google') {
    return { path: 'messages' };
  }

  return {
    path: `models/${encodeURIComponent(model).replace('%40', '@')}:streamRawPredict`,
    fields: { model: undefined, anthropic_version: VERTEX_VERSION },
  };
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);
  const turnsOf = createTurnReader({ connection });
  const pieceOf = cachePieces(toMessages);
  let options = claudeOptions(connection);
  const endpoint = endpointOf(connection, options.fields.model);
  const marker: CacheControlEphemeral = { type: 'ephemeral', ...(connection.extendedCache && { ttl: '1h' }) };

  const leaveBindingOut: Workaround = {
    refusal: /block_binding|thinking-binding-controls/,
    reason: `${connection.vendor.name} does not take the setting for outdated thinking, so it is left out`,
    apply(): void {
      options = claudeOptions(connection, false);
    },
  };

  const send: Provider = (request, signal): AsyncIterable<ModelEvent> => {
    const { fields, betas } = options;
    const { system, tools, messages, cachePoints = [] } = request;
    // A request may hold four markers, and a cache point covers the system prompt too.
    const systemMarker = cachePoints.length < 2 && { cache_control: marker };
    const prefix: Pick<MessageCreateParamsStreaming, 'stream' | 'tools' | 'system'> = {
      stream: true,
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({
          name,
          description,
          input_schema: { ...parameters, type: 'object' },
        })),
      }),
      ...(system.trim() && { system: [{ type: 'text', text: system, ...systemMarker }] }),
    };
    const pieces = turnsOf(messages).map((turn, index, turns) =>
      turn.side === 'user' &&
      (index >= turns.length - MARKED_TURNS ||
        turn.results.some(({ callId }) => cachePoints.includes(callId)))
        ? toPiece(toMessages(turn, marker))
        : pieceOf(turn),
    );
    const body = assembleBody({ ...fields, ...prefix, ...endpoint.fields }, pieces);
    const headers = {
      ...(betas.length > 0 && { 'anthropic-beta': betas.join(',') }),
      ...sessionHeaders(connection.vendor.quirks?.sessionHeader, request),
    };

    const reply = new Reply(connection, request);
    const read = createAnthropicReader(reply);

    return streamReply(transport, { path: endpoint.path, headers, body, reply, read }, signal);
  };

  const mended = withWorkarounds(withoutRefusedSignatures(send, connection.model), [leaveBindingOut]);

  return withinClaudeImageLimits(mended, connection);
}
