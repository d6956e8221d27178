/** Fills a command's text with its arguments, and one of Claude Code's with the output of its commands too. */

import { runDirectCall } from '../../agent/pipeline/pipeline.ts';
import type { CommandContext } from '../../engine/command.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { Prompt } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { prepareExecution } from '../../tools/commands/execute-command.ts';

/** A price such as `$5.00` or `$10` is no placeholder. */
const PLACEHOLDER = /(\\?)\$(ARGUMENTS\b|[1-9](?![.,]?\d))/g;
const CLAUDE_PLACEHOLDER = /(\\?)\$(ARGUMENTS\[\d+\]|ARGUMENTS\b|\d(?![.,]?\d))/g;
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g;
/** As a separator, it leaves the commands at the odd places. */
const INLINE_COMMAND = /((?<=^|\s)!`[^`\n]+`|^```!\n[\s\S]*?\n```)/m;

/**
 * Arguments are never searched for placeholders or commands themselves. A template with no place for them gets them
 * at its end. Claude Code counts from `$0`.
 */
export function fillTemplate(template: string, argument: string, isClaudes: boolean): string[] {
  const placeholder = isClaudes ? CLAUDE_PLACEHOLDER : PLACEHOLDER;
  const words = [...argument.matchAll(WORD)].map(
    ([word, doubleQuoted, singleQuoted]) => doubleQuoted ?? singleQuoted ?? word,
  );
  const hasPlace = [...template.matchAll(placeholder)].some(([, backslash]) => !backslash);
  const fill = (whole: string, backslash: string, name: string): string => {
    if (backslash) {
      return `$${name}`;
    }

    if (name === 'ARGUMENTS') {
      return argument;
    }

    // With no word for it, a `$1` of Claude Code's stays, since it may be a shell's or awk's.
    return isClaudes ? (words[Number(name.replace(/\D/g, ''))] ?? whole) : (words[Number(name) - 1] ?? '');
  };
  const pieces = (isClaudes ? template.split(INLINE_COMMAND) : [template]).map((piece) =>
    piece.replace(placeholder, fill),
  );

  return hasPlace || argument === '' ? pieces : pieces.with(-1, `${pieces.at(-1)}\n\n${argument}`);
}

/** Each command is judged, asked about and checkpointed as one of the model's would be. */
export async function withOutputs(context: CommandContext, name: string, pieces: string[]): Promise<Prompt> {
  const { session, configuration, signal, say } = context;
  const filled = [...pieces];

  session.secrets.startTurn(await knownKeys(configuration));

  const turn = session.newTurn(name, signal);

  try {
    for (let index = 1; index < pieces.length; index += 2) {
      const command = (pieces[index] ?? '').replace(/^!`|^```!\n|\n```$|`$/g, '');
      const { text, isError, isRefused } = await runDirectCall(turn, {
        name: 'execute_command',
        title: say('Shell'),
        args: { command },
        prepared: await prepareExecution({ command }, session.workspace),
      });

      if (isRefused || signal.aborted) {
        throw new BananaError(
          'rejected',
          say('{0} was not sent, as it needs the output of {1}. {2}', name, command, text),
        );
      }

      filled[index] = isError ? text : text.replace(/^Exit code 0\n?/, '');
    }
  } finally {
    await turn.journal.close();
  }

  // An `@` in a command's output names no file.
  return { text: filled.join('').trim(), typed: pieces.filter((_piece, index) => index % 2 === 0).join('') };
}
