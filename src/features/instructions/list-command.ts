/** `/instructions`: which instruction files the model has. */

import type { Message } from '../../protocol/messages.ts';
import { blocksIn } from './blocks.ts';
import type { Reader } from './imports.ts';
import { nestedInstructions, standingInstructions } from './loading.ts';
import { nestedNotesIn } from './places.ts';

export async function describeInstructions(given: Reader, messages: readonly Message[]): Promise<string> {
  const { say } = given;
  const warnings: string[] = [];
  const reader = { ...given, warn: (text: string): void => void warnings.push(text) };
  const nested = await Promise.all(
    [...nestedNotesIn(messages).keys()].map((name) => nestedInstructions(reader, name)),
  );
  const lines = [...(await standingInstructions(reader)), ...nested.flat()]
    .filter(({ text }) => text !== '')
    .map(({ name, text }) => {
      const merged = blocksIn(text).map(({ source }) => source);

      return merged.length > 0
        ? say('{0}: {1} characters, with a copy of {2}', name, text.length, merged.join(', '))
        : say('{0}: {1} characters', name, text.length);
    });
  const none = say('No instructions are loaded. /init writes a BANANA.md.');

  return [...(lines.length > 0 ? lines : [none]), ...warnings].join('\n');
}
