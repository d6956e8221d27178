/** Where each provider's models are found in the two public tables that the catalogue is made from. */

export interface Source {
  /** The files in pi-ai's data, for the bundled table. */
  pi?: string[];
  /** The provider's ids at models.dev, for a refresh. */
  modelsDev?: string[];
  /** The ids to bundle, where all of them would be too many. A refresh brings the rest. */
  bundles?: RegExp;
  /** Paid by the month, so a price by the token would be false. */
  isSubscription?: boolean;
}

export const SOURCES: Record<string, Source> = {
  claude: { pi: ['anthropic'], modelsDev: ['anthropic'] },
  openai: { pi: ['openai'], modelsDev: ['openai'] },
  chatgpt: { pi: ['openai-codex'], isSubscription: true },
  gemini: { pi: ['google'], modelsDev: ['google'] },
  mistral: { pi: ['mistral'], modelsDev: ['mistral'] },
  deepseek: { pi: ['deepseek'], modelsDev: ['deepseek'] },
  kimi: { pi: ['moonshotai'], modelsDev: ['moonshotai'] },
  openrouter: { modelsDev: ['openrouter'] },
  ollama_cloud: { modelsDev: ['ollama-cloud'] },
  xai: { pi: ['xai'], modelsDev: ['xai'] },
  groq: { pi: ['groq'], modelsDev: ['groq'] },
  zai: { pi: ['zai'], modelsDev: ['zai'] },
  cerebras: { pi: ['cerebras'], modelsDev: ['cerebras'] },
  together: { pi: ['together'], modelsDev: ['togetherai'] },
  fireworks: { pi: ['fireworks'], modelsDev: ['fireworks-ai'], bundles: /\/models\/|-latest$/ },
  minimax: { pi: ['minimax'], modelsDev: ['minimax'] },
  'kimi-code': { pi: ['kimi-coding'], isSubscription: true },
  qwen: { modelsDev: ['alibaba'] },
  azure: { pi: ['azure'], modelsDev: ['azure'] },
  bedrock: {
    pi: ['amazon-bedrock'],
    modelsDev: ['amazon-bedrock'],
    bundles: /^(anthropic|global\.openai)\./,
  },
  // pi-ai has no table for Claude on Vertex, so Anthropic's own list prices stand in.
  vertex: { pi: ['google-vertex', 'anthropic'], modelsDev: ['google-vertex', 'google-vertex-anthropic'] },
};
