import type { Command as Grammar } from 'commander';
import type { Change } from '../config/save.ts';
import type { Say } from '../i18n/language.ts';
import type { CommandInfo, CommandResult, OpenedChat } from '../protocol/chat.ts';
import { BananaError } from '../protocol/errors.ts';
import type { EngineEvent, TurnEvent } from '../protocol/events.ts';
import type { Ask } from '../protocol/questions.ts';
import type { ChatContext } from './chat-context.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { EngineOptions } from './configuration/options.ts';

export interface CommandContext {
  session: ChatContext;
  configuration: Configuration;
  ask: Ask;
  say: Say;
  /** Aborts when the user interrupts. */
  signal: AbortSignal;
  emit(event: TurnEvent): void;
  /** Runs another slash command. */
  runCommand(line: string): Promise<CommandResult>;
  /** Closes this chat and opens an empty one with the same model and mode, or the saved chat `resume`. */
  replaceChat(resume?: string): Promise<OpenedChat>;
  /** Changes the user's `config.json`, and tells the clients and the features. */
  saveSettings(changes: Change[]): Promise<void>;
}

/** A slash command returns data and asks through `ask`, so it works in every front end. */
export interface Command extends CommandInfo {
  /** Banya's other names for it. They are not listed, and any command of such a name comes first. */
  aliases?: readonly string[];
  /** The Markdown file that defines it, if one does. */
  path?: string;
  /** It only stands for a prompt, so a front end with no commands may still fill it in. */
  isPrompt?: true;
  /** It is refused during a turn, and holds back any turn that is sent while it runs. */
  betweenTurns?: true;
  /** `argument` is the rest of the line, trimmed. */
  run(context: CommandContext, argument: string): CommandResult | Promise<CommandResult>;
}

/** The first word, and the rest trimmed. */
export function splitFirstWord(text: string): [string, string] {
  const [word = ''] = text.trim().split(/\s/, 1);

  return [word, text.trim().slice(word.length).trim()];
}

/** For a command whose argument makes no sense. `text` says what to type. */
export function usageError(text: string): BananaError {
  return new BananaError('invalid_input', text);
}

/** Where a subcommand of the program writes. */
export interface SubcommandOutput {
  print(text: string): void;
  warn(text: string): void;
  emit(event: EngineEvent): void;
}

/** Resolves to whether all went well. */
export type SubcommandRun = (options: EngineOptions, output: SubcommandOutput) => Promise<boolean>;

/** Adds a feature's subcommand to the program's grammar. Its action calls `choose`, and does no work itself. */
export type Subcommand = (
  program: Grammar,
  choose: (run: SubcommandRun, flags: { trust?: boolean }) => void,
) => void;
