/** What each Claude model takes, read from its id so that a new model needs no new row. */
import type { BetaThinkingConfigAdaptive } from '@anthropic-ai/sdk/resources/beta/messages';
import type { MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages';
import { abilitiesOf, effortOf, parseClaudeId } from '../abilities.ts';
import type { Connection } from '../provider.ts';

const MAX_OUTPUT_TOKENS = 64_000;
const OLDER_MAX_OUTPUT_TOKENS = 32_000;
const FAST_BETA = 'fast-mode-2026-02-01';
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

interface ClaudeOptions {
  fields: Pick<MessageCreateParamsStreaming, 'model' | 'max_tokens' | 'output_config' | 'speed'> & {
    thinking?: BetaThinkingConfigAdaptive;
  };
  betas: string[];
}

export function claudeOptions(connection: Connection): ClaudeOptions {
  const { family, version } = parseClaudeId(connection.model);
  const isFast = version > 0 && connection.model.endsWith('-fast');
  const { maxOutput } = abilitiesOf(connection);
  const effort = effortOf(connection);
  const usualOutput = version >= 4.5 ? MAX_OUTPUT_TOKENS : OLDER_MAX_OUTPUT_TOKENS;

  // These tie thinking to all that came before it. Unless told to drop it, they refuse a chat for good
  // once its prefix or the key's organisation has changed.
  const bindsThinking = family === 'fable' ? version >= 5.1 : /opus|sonnet/.test(family) && version >= 5.5;

  const thinking: BetaThinkingConfigAdaptive = {
    type: 'adaptive',
    ...(version >= 4.7 && { display: 'summarized' }),
    ...(bindsThinking && { block_binding: { prefix_mismatch_behavior: 'drop_block' } }),
  };

  return {
    fields: {
      model: isFast ? connection.model.replace(/-fast$/, '') : connection.model,
      max_tokens: Math.min(maxOutput ?? usualOutput, MAX_OUTPUT_TOKENS),
      ...(version >= 4.6 && { thinking }),
      ...(effort && { output_config: { effort } }),
      ...(isFast && { speed: 'fast' }),
    },
    betas: [...(isFast ? [FAST_BETA] : []), ...(bindsThinking ? [BINDING_BETA] : [])],
  };
}
