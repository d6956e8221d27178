/** Vendors are rows of data over the wire formats. */

export type Wire = 'anthropic' | 'chat-completions' | 'ollama';

export interface Vendor {
  id: string;
  name: string;
  aliases?: readonly string[];
  wire: Wire;
  /** Absent when the user must give one. */
  baseUrl?: string;
  /** The environment variable that supplies the key. */
  keyVariable?: string;
  /** Whether a request to `baseUrl` is pointless without a key. */
  needsKey: boolean;
  /** What menus offer, the default first. Empty when only the server knows. */
  models: readonly string[];
}

export const VENDORS: readonly Vendor[] = [
  {
    id: 'claude',
    name: 'Anthropic Claude',
    aliases: ['anthropic'],
    wire: 'anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keyVariable: 'ANTHROPIC_API_KEY',
    needsKey: true,
    models: ['claude-sonnet-5-5', 'claude-opus-5-5', 'claude-fable-5-2', 'claude-haiku-5-5'],
  },
  {
    id: 'ollama',
    name: 'Ollama',
    wire: 'ollama',
    baseUrl: 'http://localhost:11434',
    needsKey: false,
    models: [],
  },
  {
    id: 'ollama_cloud',
    name: 'Ollama Cloud',
    wire: 'ollama',
    baseUrl: 'https://ollama.com',
    keyVariable: 'OLLAMA_API_KEY',
    needsKey: true,
    models: ['kimi-k2-thinking:cloud', 'qwen3.5:397b-cloud', 'deepseek-v3.2:cloud', 'glm-5.1:cloud'],
  },
  {
    id: 'lmstudio',
    name: 'LM Studio',
    wire: 'chat-completions',
    baseUrl: 'http://localhost:1234/v1',
    needsKey: false,
    models: [],
  },
  {
    id: 'llm-server',
    name: 'OpenAI-compatible server',
    aliases: ['vllm', 'openai-compat'],
    wire: 'chat-completions',
    keyVariable: 'LLM_SERVER_API_KEY',
    needsKey: false,
    models: [],
  },
];

export function findVendor(id: string): Vendor | undefined {
  const wanted = id.trim().toLowerCase();

  return VENDORS.find((vendor) => vendor.id === wanted || vendor.aliases?.includes(wanted));
}
