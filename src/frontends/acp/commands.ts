/** Modes, and slash commands, which an editor sends as the text of a prompt. */
import type { AvailableCommand, SessionMode, SessionModeState } from '@agentclientprotocol/sdk';
import type { CommandInfo, CommandResult, Mode } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { plainText } from '../plain-text.ts';
import { fenced, quoted } from './markdown.ts';

/** A path such as `/usr/bin` is none. */
const COMMAND = /^\/[\p{L}\p{N}][\p{L}\p{N}_:-]*(?=\s|$)/u;

/** The editor owns the list of chats, the clipboard and the process. */
const EDITORS_OWN = ['/clear', '/new', '/chats', '/resume', '/sessions', '/key', '/copy', '/exit', '/quit'];

export function availableCommands(commands: readonly CommandInfo[]): AvailableCommand[] {
  return commands
    .filter(({ name }) => !EDITORS_OWN.includes(name))
    .map(({ name, description }) => ({
      name: name.slice(1),
      description: plainText(description),
      input: { hint: 'arguments, if any' },
    }));
}

/** Throws for a command that has no meaning in an editor. */
export function isCommand(text: string): boolean {
  const name = COMMAND.exec(text)?.[0].toLowerCase();

  if (name && EDITORS_OWN.includes(name)) {
    throw new BananaError(
      'unsupported',
      `${name} is for the terminal. Use the editor's own controls for that.`,
    );
  }

  return name !== undefined;
}

/** As Markdown. */
export function paragraphsOf({ text, markdown, diff, opened, draft }: CommandResult): string[] {
  return [
    text && fenced(text),
    markdown,
    diff && fenced(diff, 'diff'),
    opened && quoted('The model no longer sees the turns that were taken back.'),
    draft && fenced(draft),
  ].filter((paragraph): paragraph is string => Boolean(paragraph));
}

export const SESSION_MODES: (SessionMode & { id: Mode })[] = [
  { id: 'agent', name: 'Agent', description: 'Work with every tool' },
  { id: 'plan', name: 'Plan', description: 'Plan larger work before any edit' },
  { id: 'ask', name: 'Ask', description: 'Explain, and change nothing' },
  { id: 'security', name: 'Security', description: 'Look for security flaws' },
  { id: 'skill-creator', name: 'Skill creator', description: 'Write a new skill' },
];

/** `code` is another name for `agent`, so an editor is offered only one of them. */
export function modeIdOf(mode: Mode): Mode {
  return mode === 'code' ? 'agent' : mode;
}

export function modeStateOf(mode: Mode): SessionModeState {
  return { currentModeId: modeIdOf(mode), availableModes: SESSION_MODES };
}
