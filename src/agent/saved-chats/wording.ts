/** How a chat is named before anybody has given it a title. */
import { type Message, typedTextOf } from '../../protocol/messages.ts';

const FALLBACK_TITLE_CHARACTERS = 50;
/** Enough to fill the result although runs of white space shrink. */
const READ_AHEAD = 8;

/** The start of a text as one line, cut between characters. */
export function startOf(text: string, characters: number): string {
  const line = text
    .trimStart()
    .slice(0, READ_AHEAD * characters)
    .replace(/[\s\p{Cc}]+/gu, ' ');

  return (line.length > characters ? [...line].slice(0, characters).join('') : line).trim();
}

export function firstPromptOf(messages: readonly Message[]): string {
  const first = messages.find((message) => message.role === 'user' && !message.note);

  return first?.role === 'user' ? typedTextOf(first) : '';
}

export function fallbackTitle(prompt: string): string {
  return startOf(prompt, FALLBACK_TITLE_CHARACTERS);
}
