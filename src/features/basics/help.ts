/** `/help`: the names by group, which fit one window, and on request what each command does. */
import { usageError } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import type { CommandInfo } from '../../protocol/chat.ts';

/** With its title, a row of names fits 80 columns. */
const ROW_LENGTH = 66;
const ROWS_A_GROUP = 2;

/** A command that is named in none, such as the user's own or a plugin's, goes under `OTHERS`. */
const GROUPS: Record<string, string> = {
  chat: '/clear /new /chats /resume /sessions /rename /export /copy',
  changes: '/diff /undo /redo /rewind /review /prove /attempts',
  modes: '/mode /agent /plan /goals /ask /security /skill-creator',
  access: '/permissions /guard /yolo',
  models: '/model /provider /key /effort',
  memory: '/context /compact /clean /init /instructions /memory /skills',
  tools: '/jobs /mcp /plugin /diagnostics /imagegen /voice',
  leave: '/exit /quit /background /remotetooling',
  setup: '/settings /language /style /beta /import /debug /help',
};
const OTHERS = 'more';

function groupsOf(commands: readonly CommandInfo[]): [title: string, members: CommandInfo[]][] {
  const known = Object.entries(GROUPS).map(([title, names]): [string, CommandInfo[]] => [
    title,
    names.split(' ').flatMap((name) => commands.filter((command) => command.name === name)),
  ]);
  const grouped = new Set(known.flatMap(([, members]) => members));

  known.push([OTHERS, commands.filter((command) => !grouped.has(command))]);

  return known.filter(([, members]) => members.length > 0);
}

function namesOf(members: readonly CommandInfo[], say: Say): string {
  const names: string[] = [];
  let length = 0;

  for (const { name } of members) {
    length += name.length + 1;

    if (length > ROW_LENGTH * ROWS_A_GROUP - name.length) {
      return [...names, `… ${say('{0} more', members.length - names.length)}`].join(' ');
    }

    names.push(name);
  }

  return names.join(' ');
}

function table(rows: readonly (readonly [string, string])[]): string {
  const width = rows.reduce((widest, [first]) => Math.max(widest, first.length), 0);

  return rows.map(([first, second]) => `${first.padEnd(width)}  ${second}`).join('\n');
}

/** `topic` is empty, `all`, a group, or a command. The groups' titles are typed, so they stay English. */
export function helpText(commands: readonly CommandInfo[], topic: string, say: Say): string {
  const groups = groupsOf(commands);
  const wanted = topic.toLowerCase();

  if (wanted === '') {
    const overview = table(groups.map(([title, members]) => [title, namesOf(members, say)]));

    return `${overview}\n${say('/help <group>, /help <command> or /help all says what they do.')}`;
  }

  const inGroups = groups.flatMap(([title, members]) =>
    wanted === 'all' || wanted === title ? members : [],
  );
  const chosen =
    inGroups.length > 0
      ? inGroups
      : commands.filter(({ name }) => [wanted, `/${wanted}`].includes(name.toLowerCase()));

  if (chosen.length === 0) {
    throw usageError(say('There is no group or command {0}. /help lists them.', topic));
  }

  return table(chosen.map(({ name, description }) => [name, description]));
}
