/** Puts into words what a project's settings would change, for the user to trust or refuse. */
import { isDeepStrictEqual } from 'node:util';
import { maskSecrets } from './masking.ts';
import { isRecord, mergeSettings, type Settings } from './settings.ts';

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
  return value === undefined ? 'not set' : JSON.stringify(maskSecrets(value, key));
}

function missingFrom(list: unknown, other: unknown): string {
  const items: unknown[] = Array.isArray(list) ? list : [];

  return items
    .filter((item) => !(Array.isArray(other) && other.includes(item)))
    .map((item) => show(item))
    .join(', ');
}

function warningFor({ key, before, after }: Change): string | false {
  const added = missingFrom(after, before);
  const dropped = missingFrom(before, after);

  switch (key) {
    case 'permissions.allow':
      return added !== '' && `allows without asking: ${added}`;
    case 'permissions.deny':
      return dropped !== '' && `drops your deny rules: ${dropped}`;
    case 'permissions.protectedPaths':
      return dropped !== '' && `stops protecting: ${dropped}`;
    case 'yolo':
      return after === true && 'turns every permission prompt off';
    case 'useBananaGuard':
      return after === true && 'lets Guard approve edits and commands for you';
    case 'voice.baseUrl':
      return 'chooses where your voice is sent';
    case 'askMode':
    case 'planMode':
      return before === true && 'leaves the mode that holds edits back';
    default:
      return (
        (/(^provider|^fallbacks|url|keyVariable)$/i.test(key) && 'chooses where your code is sent') ||
        (key.startsWith('sandbox.') && 'changes what the sandbox lets through')
      );
  }
}

/** Nothing is masked, since a mask could hide a part of what will run. */
function describeHooks(hooks: Settings['hooks'] = {}): string[] {
  const lines = Object.entries(hooks).flatMap(([event, list = []]) =>
    list.map(({ command }) => `hooks.${event}: adds ${JSON.stringify(command)}`),
  );

  return lines.length > 0
    ? [...lines, '  ! This runs these commands with your rights, outside the sandbox.']
    : [];
}

/** A line for each key, with secrets masked, and a warning under each change that loosens something. */
export function describeChanges(user: Settings, { hooks, ...project }: Settings): string[] {
  const changes = changesBetween(user, mergeSettings(user, project), []).flatMap((change) => {
    const { key, before, after } = change;
    const warning = warningFor(change);
    const name = /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);

    return [
      `${name}: ${show(before, key)} → ${show(after, key)}`,
      ...(warning ? [`  ! This ${warning}.`] : []),
    ];
  });

  return [...changes, ...describeHooks(hooks)];
}
