/** Banya's presets: names for a provider together with a model. */

export interface Preset {
  id: string;
  provider: string;
  model: string;
  targetPort?: string;
}

export const DEFAULT_PRESET: Preset = {
  id: 'qwen',
  provider: 'llm-server',
  model: 'Qwen3.5-122B',
  targetPort: '8085',
};

export const PRESETS: readonly Preset[] = [
  DEFAULT_PRESET,
  { id: 'gemini', provider: 'gemini-compat', model: 'gemini-3-flash-preview' },
  { id: 'claude-opus', provider: 'claude-compat', model: 'claude-opus-4-7' },
  { id: 'claude-cli', provider: 'claude-cli', model: 'opus' },
];

/** Names that mean one thing to Banya, and a vendor's own API to us. */
const BANYA_MEANINGS = new Map([
  ['gemini', 'gemini'],
  ['google', 'gemini'],
  ['qwen', 'qwen'],
  ['claude', 'claude-cli'],
  ['anthropic-cli', 'claude-cli'],
]);

/** `inBanyasNames` is for `--llm-backend` and `BANYA_MAIN_PROVIDER`. */
export function findPreset(name: string | undefined, inBanyasNames: boolean): Preset | undefined {
  const id = name?.trim().toLowerCase() ?? '';
  const meaning = BANYA_MEANINGS.get(id);

  return meaning && !inBanyasNames ? undefined : PRESETS.find((preset) => preset.id === (meaning ?? id));
}
