/** Reads the files of Claude Code, Codex and Gemini CLI in place, and hands what they hold to our own loaders. */
import type { Feature } from '../../engine/feature.ts';

export function importsFeature(): Feature {
  return {};
}
