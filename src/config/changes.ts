/** Puts into words what a project's settings would change, for the user to trust or refuse. */
import { isDeepStrictEqual } from 'node:util';
import type { Say } from '../i18n/language.ts';
import { isRecord } from '../platform/records.ts';
import { maskSecrets } from './masking.ts';
import { layerSettings, type Settings } from './settings.ts';

interface Change {
  key: string;
  before: unknown;
  after: unknown;
}

function changesBetween(before: unknown, after: unknown, path: string[]): Change[] {
  if (isRecord(after)) {
    return Object.entries(after).flatMap(([name, value]) =>
      changesBetween(isRecord(before) ? before[name] : undefined, value, [...path, name]),
    );
  }

  return isDeepStrictEqual(before, after) ? [] : [{ key: path.join('.'), before, after }];
}

function show(value: unknown, key = ''): string {
  return JSON.stringify(maskSecrets(value, key));
}

function missingFrom(list: unknown, other: unknown): string {
  const items: unknown[] = Array.isArray(list) ? list : [];

  return items
    .filter((item) => !(Array.isArray(other) && other.includes(item)))
    .map((item) => show(item))
    .join(', ');
}

function warningFor({ key, before, after }: Change, say: Say): string | false {
  const added = missingFrom(after, before);

  switch (key) {
    case 'permissions.allow':
      return added !== '' && say('This allows without asking: {0}.', added);
    case 'yolo':
      return after === true && say('This turns every permission prompt off.');
    case 'useBananaGuard':
      return after === true && say('This lets Guard approve edits and commands for you.');
    case 'voice.baseUrl':
      return say('This chooses where your voice is sent.');
    case 'askMode':
    case 'planMode':
      return before === true && say('This leaves the mode that holds edits back.');
    default:
      return (
        (/(^provider|^fallbacks|url|keyVariable)$/i.test(key) &&
          say('This chooses where your code is sent.')) ||
        (key.startsWith('sandbox.') && say('This changes what the sandbox lets through.'))
      );
  }
}

/** Nothing is masked, since a mask could hide a part of what will run. */
function describeHooks(hooks: Settings['hooks'], say: Say): string[] {
  const lines = Object.entries(hooks ?? {}).flatMap(([event, list = []]) =>
    list.map(({ command }) => say('hooks.{0}: adds {1}', event, JSON.stringify(command))),
  );

  return lines.length > 0
    ? [...lines, `  ! ${say('This runs these commands with your rights, outside the sandbox.')}`]
    : [];
}

/** A line for each key, with secrets masked, and a warning under each change that loosens something. */
export function describeChanges(user: Settings, { hooks, ...project }: Settings, say: Say): string[] {
  const changes = changesBetween(user, layerSettings(user, project), []).flatMap((change) => {
    const { key, before, after } = change;
    const warning = warningFor(change, say);
    const name = /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);
    const [from, to] = [before, after].map((value) =>
      value === undefined ? say('not set') : show(value, key),
    );

    return [`${name}: ${from} → ${to}`, ...(warning ? [`  ! ${warning}`] : [])];
  });

  return [...changes, ...describeHooks(hooks, say)];
}
