/** How the screen names a call. The API, rules and grants keep the action's full name. */
import type { Say } from '../../../i18n/language.ts';
import type { CallDisplay } from '../../../protocol/messages.ts';
import { revealLine } from '../../plain-text.ts';
import { cleanLine } from './layout.ts';

const SHORT_TITLES = new Map([
  ['Read File', 'Read'],
  ['List Directory', 'List'],
  ['Search in', 'Search'],
  ['Write File', 'Write'],
  ['Patch File', 'Edit'],
  ['Execute Command', 'Run'],
  ['Execute Interactive Command', 'Start'],
  ['Send to Terminal', 'Send'],
  ['Terminate Terminal Session', 'Stop'],
  ['Fetch URL', 'Fetch'],
  ['Delegate Task', 'Delegate'],
  ['Activate Skill', 'Skill'],
]);

const JOB_TITLES = ['Wait for', 'Send to Terminal', 'Terminate Terminal Session'];
const JOB_ID = / ?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
/** How the subject of a call that types nothing begins. That of any other begins with a quote. */
const CHECKS_ON = 'check on ';

/** A sub-agent's name may come before the action. */
export function callTitle(title: string, say: Say): string {
  return cleanLine(title).replace(/[^:, ][^:,]*$/, (action) => say(SHORT_TITLES.get(action) ?? action));
}

export function isAboutJob({ title }: CallDisplay): boolean {
  return JOB_TITLES.includes(title);
}

export function isPoll({ title, subject }: CallDisplay): boolean {
  return title === 'Wait for' || (title === 'Send to Terminal' && subject.startsWith(CHECKS_ON));
}

export function withoutJobIds(text: string): string {
  return text.replace(JOB_ID, '');
}

/** Both are safe to draw. */
export function callWords(display: CallDisplay, say: Say): { title: string; subject: string } {
  const { title, subject } = display;

  if (isPoll(display) && subject.startsWith(CHECKS_ON)) {
    return { title: say('Poll'), subject: revealLine(subject.slice(CHECKS_ON.length)) };
  }

  // A call for a job that does not exist has only the id to show.
  const isOnlyId = isAboutJob(display) && withoutJobIds(subject) === '';

  return { title: callTitle(title, say), subject: isOnlyId ? say('an unknown job') : revealLine(subject) };
}

export function callLine(display: CallDisplay, say: Say): string {
  const { title, subject } = callWords(display, say);

  return `${title} ${subject}`.trim();
}

/** What the subject adds to a command that is printed whole, such as its directory. */
export function besideCommand({ subject, command }: CallDisplay): string {
  const [start] = command?.trim().split('\n') ?? [];

  return start && subject.startsWith(start) ? subject.slice(start.length).replace(/^ …/, '').trim() : subject;
}

/** What a lasting approval would cover, without the command or terminal that is named just above. */
export function scopeInWords(scope: string, { command }: CallDisplay, say: Say): string {
  const [named, short] =
    command === undefined
      ? [
          say('typing into the terminal {0}', scope.match(JOB_ID)?.[0].trim() ?? ''),
          say('typing into this terminal'),
        ]
      : [say('exactly the command {0}', command.trim()), say('exactly this command')];

  return scope === named ? short : scope;
}
