/** What each recording holds, read from the files themselves and not from an adapter. */

/** Uncached input, cached input and output. */
type Tokens = [number, number, number];

export type Outcome =
  /** `text` is how the answer begins, and its whole length. Each call is its name and arguments. */
  | { text?: [string, number]; calls?: string[]; tokens: Tokens; cost?: number; thinks?: true; stop?: string }
  | { error: string; says: string }
  | { retried: string };

const LABELS = ['lookup_harbor_label {}', 'lookup_orchard_label {}'];
const SAN_FRANCISCO = ['weather {"location":"San Francisco"}'];
const TOKYO = 'get_weather {"city":"Tokyo"}';
const TOKYO_JAPAN = ['get_weather {"city":"Tokyo, Japan"}'];
const UPSTREAM_LIMIT = { retried: 'is temporarily rate-limited upstream' };

/** One outcome for each exchange. */
export const CASES: Record<string, Outcome[]> = {
  'anthropic/cache-read-usage.rig.yaml': [{ text: ['391', 3], tokens: [28, 1425, 13], thinks: true }],
  'anthropic/error-400-effort.pydantic.yaml': [{ error: 'rejected', says: 'effort level' }],
  'anthropic/error-401.rig.yaml': [{ error: 'auth', says: 'API key is invalid' }],
  'anthropic/parallel-tools.rig.yaml': [
    { text: ["I'll call both", 47], calls: LABELS, tokens: [700, 0, 70] },
    { text: ['The alpha signal', 95], tokens: [846, 0, 26] },
  ],
  'anthropic/redacted-thinking.pydantic.yaml': [{ text: ['I notice that', 359], tokens: [92, 0, 189] }],
  'anthropic/thinking-text.vercel.chunks.txt': [
    { text: ['925 ÷ 5 = 185', 13], tokens: [69, 0, 53], thinks: true },
  ],
  'anthropic/thinking-tool-loop.rig.yaml': [
    { text: ['Sure! Let me', 59], calls: TOKYO_JAPAN, tokens: [671, 0, 113], thinks: true },
    { text: ["Here's the current", 865], tokens: [825, 0, 264] },
  ],
  'anthropic/tool-no-args.vercel.chunks.txt': [
    { text: ["I'll update", 35], calls: ['updateIssueList {}'], tokens: [565, 0, 48] },
  ],
  'chatgpt/error-401.rig.yaml': [
    { error: 'auth', says: 'Please try signing in again. Sign in again with `npx' },
  ],
  'chatgpt/reasoning-tool-loop.rig.yaml': [
    { calls: [TOKYO, 'get_weather {"city":"Paris"}'], tokens: [144, 0, 61] },
    { text: ['Tokyo and Paris', 225], tokens: [275, 0, 59] },
  ],
  'chatgpt/tool-call-empty-final-output.rig.yaml': [{ calls: ['ping {}'], tokens: [56, 0, 14] }],
  'deepseek/reasoning-parallel-tools.rig.yaml': [
    { calls: [TOKYO, 'get_air_quality {"city":"Tokyo"}'], tokens: [108, 384, 108], thinks: true },
  ],
  'deepseek/reasoning-passback.rig.yaml': [
    { text: ['Let me check', 48], calls: [TOKYO], tokens: [381, 0, 82], thinks: true },
    { text: ["Here's the current", 508], tokens: [116, 384, 189], thinks: true },
  ],
  'deepseek/truncated-tool-call.rig.yaml': [
    {
      calls: ['page_oncall {"team":"platform"}', 'file_report malformed'],
      tokens: [50, 384, 56],
      stop: 'length',
    },
  ],
  'gemini/compat-empty-call-id.pydantic.yaml': [
    { calls: ['get_current_time {}'], tokens: [35, 0, 74] },
    { text: ['The current time is Noon.', 25], tokens: [66, 0, 34] },
  ],
  'gemini/error-400-bad-key.rig.yaml': [
    { error: 'auth', says: 'valid API key. Check the API key (GEMINI_API_KEY' },
  ],
  'gemini/signature-tool-loop.pydantic.yaml': [
    { calls: ['get_country {}'], tokens: [29, 0, 212] },
    { text: ['The capital of Mexico is Mexico City.', 37], tokens: [257, 0, 8] },
  ],
  'gemini/text-trailing-signature.vercel.chunks.txt': [
    { text: ['There are **3**', 55], tokens: [9, 0, 325] },
  ],
  'gemini/thinking-tool-loop.rig.yaml': [
    { calls: TOKYO_JAPAN, tokens: [144, 0, 105], thinks: true },
    { text: ['The current weather', 139], tokens: [423, 0, 128], thinks: true },
  ],
  'gemini/tool-call-signature.vercel.chunks.txt': [{ calls: SAN_FRANCISCO, tokens: [29, 0, 819] }],
  'kimi/third-party-host-reasoning.fantasy.yaml': [
    {
      text: ['   ', 3],
      calls: ['weather {"location":"Florence"}'],
      tokens: [12, 64, 47],
      cost: 0.0001232,
      thinks: true,
    },
    { text: [' The weather in', 164], tokens: [81, 64, 78], cost: 0.00022245, thinks: true },
  ],
  'llamacpp/error-context-overflow.rig.yaml': [{ error: 'context_overflow', says: '512 tokens' }],
  'llamacpp/parallel-tools.rig.yaml': [{ calls: LABELS, tokens: [286, 0, 42] }],
  'lmstudio/responses-tool-call.vercel.chunks.txt': [
    { text: ["I'll get the", 67], calls: SAN_FRANCISCO, tokens: [180, 2, 61], thinks: true },
  ],
  'mistral/error-400.rig.yaml': [
    { error: 'rejected', says: "definitely-not-a-model. Check the model's name" },
  ],
  'mistral/parallel-tool-loop.rig.yaml': [
    { calls: LABELS, tokens: [213, 0, 16] },
    { text: ['The alpha signal', 95], tokens: [243, 0, 26] },
  ],
  'mistral/thinking-chunks.vercel.chunks.txt': [
    { text: ['2 + 2 = 4', 9], tokens: [10, 0, 46], thinks: true },
  ],
  'mistral/tool-call-no-index.vercel.chunks.txt': [{ calls: SAN_FRANCISCO, tokens: [124, 0, 22] }],
  // All its text is reasoning, which only a closing tag gives away.
  'ollama/thinking-parallel-tools.rig.yaml': [{ calls: LABELS, tokens: [262, 0, 473], thinks: true }],
  'openai-chat/error-400-max-tokens.vercel.json': [{ error: 'rejected', says: 'Unsupported parameter' }],
  'openai-chat/parallel-tools.fantasy.yaml': [
    { calls: ['add {"a":2,"b":3}', 'multiply {"a":2,"b":3}'], tokens: [106, 0, 50] },
    { text: ['The sum of 2 and 3', 46], tokens: [172, 0, 20] },
  ],
  'openai-responses/encrypted-reasoning-tools.vercel.chunks.txt': [
    { calls: ['calculator {"a":12,"b":7,"op":"add"}'], tokens: [134, 0, 28], thinks: true },
    { calls: ['calculator {"a":19,"b":3,"op":"multiply"}'], tokens: [221, 0, 26] },
    { calls: ['calculator {"a":57,"b":10,"op":"multiply"}'], tokens: [260, 0, 26] },
    { text: ['The final result is **570**.', 28], tokens: [299, 0, 12] },
  ],
  'openai-responses/error-400-orphan-reasoning.pydantic.yaml': [
    { text: ['A single, final answer', 831], tokens: [13, 0, 248] },
    { error: 'rejected', says: 'without its required following item' },
    { text: ['Plenty.', 969], tokens: [142, 0, 355] },
  ],
  'openai-responses/error-quota-midstream.vercel.chunks.txt': [
    { error: 'quota', says: 'exceeded your current quota' },
  ],
  // Two messages, and the blank line between them.
  'openai-responses/phase.vercel.chunks.txt': [{ text: ['Got it —', 1638 + 2], tokens: [4040, 3072, 463] }],
  'openrouter/error-429.pydantic.yaml': [UPSTREAM_LIMIT, UPSTREAM_LIMIT, UPSTREAM_LIMIT],
  'openrouter/error-midstream.pydantic.yaml': [{ error: 'rejected', says: 'Token limit reached' }],
  'openrouter/signed-reasoning-tool-loop.rig.yaml': [
    { calls: ['lookup {"value":"cobalt"}'], tokens: [635, 0, 113], cost: 0.0012, thinks: true },
    { text: ['DONE', 4], tokens: [770, 0, 5], cost: 0.000795 },
  ],
  'qwen/tool-call-blank-ids.vercel.chunks.txt': [{ calls: SAN_FRANCISCO, tokens: [295, 0, 22] }],
};

const VENDORS_BY_PREFIX = {
  'gemini/compat': 'gemini-compat',
  'openai-responses': 'openai',
  lmstudio: 'openai',
  'openai-chat': 'llm-server',
  llamacpp: 'llm-server',
  qwen: 'llm-server',
};

export function vendorFor(name: string): string {
  return (
    Object.entries(VENDORS_BY_PREFIX).find(([prefix]) => name.startsWith(prefix))?.[1] ?? name.split('/')[0]
  );
}
