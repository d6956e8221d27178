/** The grammar of the commands that reach a chat in another process. */
import type { Command } from 'commander';
import type { SharedFlags } from './server-arguments.ts';

export type BackgroundInvocation =
  | { command: 'ps'; flags: SharedFlags & { json?: boolean } }
  | { command: 'attach' | 'stop'; flags: SharedFlags; id: string }
  | { command: 'send'; flags: SharedFlags; id: string; text: string };

const ID = "the chat's id, or its start";

/** A key that was given as a flag is not saved, and a cap that was reached may have to be raised. */
function withRevivalFlags(command: Command, parseDollars: (text: string) => number): Command {
  return command
    .option('--llm-key <key>', 'API key, if the chat has to be brought back')
    .option('--max-cost <dollars>', 'a new cap, if the chat has to be brought back', parseDollars);
}

export function addBackgroundCommands(
  program: Command,
  parseDollars: (text: string) => number,
  choose: (invocation: BackgroundInvocation) => void,
): void {
  program
    .command('ps')
    .description('list the open chats; Enter attaches')
    .option('--json', 'print the list as JSON')
    .action((flags) => choose({ command: 'ps', flags }));

  withRevivalFlags(program.command('attach'), parseDollars)
    .description('show a chat that runs elsewhere; leaving only detaches')
    .argument('<id>', ID)
    .action((id: string, flags: SharedFlags) => choose({ command: 'attach', flags, id }));

  withRevivalFlags(program.command('send'), parseDollars)
    .description('steer a chat that runs elsewhere, or start a turn in it')
    .argument('<id>', ID)
    .argument('<text...>', 'the message, or - to read it from stdin')
    .action((id: string, words: string[], flags: SharedFlags) =>
      choose({ command: 'send', flags, id, text: words.join(' ') }),
    );

  program
    .command('stop')
    .description('end a chat that runs elsewhere, and all that it started')
    .argument('<id>', ID)
    .action((id: string) => choose({ command: 'stop', flags: {}, id }));
}
