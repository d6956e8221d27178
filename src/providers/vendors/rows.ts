/** Vendors are rows of data over the wire formats. This file is read at start-up, so it loads no adapter. */

import { CLAUDE_PROGRAM } from '../claude-program/vendor.ts';
import { EMBEDDED } from '../embedded/vendor.ts';
import type { Vendor } from '../provider.ts';
import { autoMode } from './auto-mode.ts';
import { MORE_VENDORS } from './more-rows.ts';

const LOCAL_SERVER = { needsKey: false, models: [], isLocal: true };

const CLAUDE = {
  baseUrl: 'https://api.anthropic.com/v1',
  urlVariable: 'ANTHROPIC_BASE_URL',
  keyVariable: 'ANTHROPIC_API_KEY',
  tokenVariable: 'ANTHROPIC_AUTH_TOKEN',
  needsKey: true,
  models: ['claude-sonnet-5-5', 'claude-opus-5-5', 'claude-fable-5-2', 'claude-haiku-5-5'],
  ...autoMode(['claude-haiku-5-5', 'claude-sonnet-5-5', 'claude-opus-5-5'], 'claude-sonnet-5-5'),
};

const GPT = {
  models: ['gpt-6.2-sol', 'gpt-6.3-astra', 'gpt-6-luna'],
  ...autoMode(['gpt-6-luna', 'gpt-6.2-sol', 'gpt-6.3-astra'], 'gpt-6.2-sol'),
};

const GEMINI = {
  needsKey: true,
  models: ['gemini-3.8-flash', 'gemini-4-argon', 'gemini-4-carbon', 'gemini-3.5-flash-lite'],
  ...autoMode(['gemini-3.5-flash-lite', 'gemini-3.8-flash', 'gemini-4-argon'], 'gemini-3.8-flash'),
};

export const VENDORS: readonly Vendor[] = [
  { id: 'claude', name: 'Anthropic Claude', aliases: ['anthropic'], wire: 'anthropic', ...CLAUDE },
  {
    id: 'openai',
    name: 'OpenAI',
    wire: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
    needsKey: true,
    ...GPT,
  },
  {
    id: 'chatgpt',
    name: 'ChatGPT',
    wire: 'responses',
    baseUrl: 'https://chatgpt.com/backend-api/codex',
    needsKey: false,
    login: 'codex',
    ...GPT,
  },
  {
    id: 'gemini',
    name: 'Google Gemini',
    aliases: ['google', 'gemini-native'],
    wire: 'gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariable: 'GEMINI_API_KEY',
    otherKeyVariables: ['GEMINI_KEY'],
    ...GEMINI,
  },
  {
    id: 'mistral',
    name: 'Mistral',
    wire: 'chat-completions',
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariable: 'MISTRAL_API_KEY',
    needsKey: true,
    models: ['mistral-large-4', 'mistral-medium-latest', 'mistral-small-latest', 'codestral-latest'],
    ...autoMode(['mistral-small-latest', 'mistral-large-4'], 'mistral-large-4'),
    quirks: {
      reasoningEcho: 'chunks',
      noStreamOptions: true,
      shortCallIds: true,
      noUserAfterTool: true,
      cacheKey: true,
      cleanText: true,
    },
  },
  {
    id: 'deepseek',
    name: 'DeepSeek',
    wire: 'chat-completions',
    baseUrl: 'https://api.deepseek.com',
    keyVariable: 'DEEPSEEK_API_KEY',
    needsKey: true,
    models: ['deepseek-flash', 'deepseek-v4-pro'],
    ...autoMode(['deepseek-flash', 'deepseek-v4-pro'], 'deepseek-flash'),
    quirks: { reasoningEcho: 'always', cleanText: true },
  },
  {
    id: 'kimi',
    name: 'Kimi',
    aliases: ['moonshot'],
    wire: 'chat-completions',
    baseUrl: 'https://api.moonshot.ai/v1',
    keyVariable: 'MOONSHOT_API_KEY',
    needsKey: true,
    models: ['kimi-k3.1-pro', 'kimi-k3'],
    ...autoMode(['kimi-k3.1-pro', 'kimi-k3'], 'kimi-k3.1-pro'),
    quirks: { reasoningEcho: 'always', noEffortFor: ['kimi-k2'], cleanText: true },
  },
  {
    id: 'openrouter',
    name: 'OpenRouter',
    wire: 'chat-completions',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    needsKey: true,
    models: [],
    quirks: {
      reasoningEcho: 'details',
      nestedEffort: true,
      claudeCacheMarkers: true,
      sessionHeader: 'x-session-id',
    },
  },
  {
    id: 'ollama',
    name: 'Ollama',
    wire: 'ollama',
    baseUrl: 'http://localhost:11434',
    ...LOCAL_SERVER,
  },
  {
    id: 'ollama_cloud',
    name: 'Ollama Cloud',
    wire: 'ollama',
    baseUrl: 'https://ollama.com',
    keyVariable: 'OLLAMA_API_KEY',
    needsKey: true,
    models: ['glm-5.3', 'deepseek-v4.1-flash', 'minimax-m3', 'gemma4:31b'],
    ...autoMode(['gemma4:31b', 'deepseek-v4.1-flash', 'glm-5.3'], 'glm-5.3'),
    guardModel: 'deepseek-v4.1-flash',
  },
  {
    id: 'lmstudio',
    name: 'LM Studio',
    wire: 'chat-completions',
    baseUrl: 'http://localhost:1234/v1',
    ...LOCAL_SERVER,
  },
  {
    id: 'llm-server',
    name: 'OpenAI-compatible server',
    aliases: ['vllm', 'openai-compat'],
    wire: 'chat-completions',
    keyVariable: 'LLM_SERVER_API_KEY',
    ...LOCAL_SERVER,
  },
  EMBEDDED,
  CLAUDE_PROGRAM,
  {
    id: 'gemini-compat',
    name: 'Google Gemini (OpenAI-compatible)',
    wire: 'chat-completions',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_KEY',
    otherKeyVariables: ['GEMINI_API_KEY'],
    keyOf: 'gemini',
    ...GEMINI,
    isMenuHidden: true,
    quirks: { reasoningEcho: 'never', signedCalls: true, cleanText: true },
  },
  {
    id: 'claude-compat',
    name: 'Anthropic Claude (OpenAI-compatible)',
    wire: 'chat-completions',
    keyOf: 'claude',
    ...CLAUDE,
    isMenuHidden: true,
    quirks: { reasoningEcho: 'never', noEffortFor: ['claude'], cleanText: true },
  },
  ...MORE_VENDORS,
];

export function findVendor(id: string): Vendor | undefined {
  const wanted = id.trim().toLowerCase();

  return VENDORS.find((vendor) => vendor.id === wanted || vendor.aliases?.includes(wanted));
}
