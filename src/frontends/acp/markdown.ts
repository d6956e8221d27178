/** Editors draw what they are sent as Markdown, and some clients print it in a terminal. */

import type { ContentBlock } from '@agentclientprotocol/sdk';
import { codeBlock } from '../../protocol/code-block.ts';
import { plainText } from '../plain-text.ts';

export function textBlock(markdown: string): ContentBlock {
  return { type: 'text', text: plainText(markdown) };
}

/** Text that stays as it is. The fence is longer than any inside. */
export function fenced(untrusted: string, language = ''): string {
  return codeBlock(plainText(untrusted).trimEnd(), language);
}

/** A remark of the program's, set apart from the model's words. */
export function quoted(text: string): string {
  return plainText(text)
    .replace(/[\\`*_[\]<>]/g, '\\$&')
    .replace(/^/gm, '> ');
}
