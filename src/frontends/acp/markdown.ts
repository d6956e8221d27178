/** Editors draw what they are sent as Markdown, and some clients print it in a terminal. */
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { plainText } from '../plain-text.ts';

const SHORTEST_FENCE = 3;

export function textBlock(markdown: string): ContentBlock {
  return { type: 'text', text: plainText(markdown) };
}

/** Text that stays as it is. The fence is longer than any inside. */
export function fenced(untrusted: string, language = ''): string {
  const text = plainText(untrusted).trimEnd();
  const length = (text.match(/`+/g) ?? []).reduce(
    (most, run) => Math.max(most, run.length + 1),
    SHORTEST_FENCE,
  );
  const fence = '`'.repeat(length);

  return `${fence}${language}\n${text}\n${fence}`;
}

/** A remark of the program's, set apart from the model's words. */
export function quoted(text: string): string {
  return plainText(text)
    .replace(/[\\`*_[\]<>]/g, '\\$&')
    .replace(/^/gm, '> ');
}
