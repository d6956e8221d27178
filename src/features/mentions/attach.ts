/** Gathers what a message's mentions add to it. One that fails is a warning, and the message still goes. */

import { randomUUID } from 'node:crypto';
import { authorise } from '../../agent/pipeline/authorise.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Attachment, Feature } from '../../engine/feature.ts';
import { placeOf } from '../../permissions/places.ts';
import { isDirectory, isPresent, isWithin, spelledAsOnDisk } from '../../platform/paths.ts';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import type { FileVersion, ToolCallPart } from '../../protocol/messages.ts';
import { readFile } from '../../tools/reading/read-file.ts';
import { type Target, targetOf } from '../../tools/target.ts';
import {
  findMentions,
  type LineRange,
  type Mention,
  splitRange,
} from '../../workspace/definitions/mentions.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { readMentioned } from './read.ts';

const MAX_MENTIONS = 200;
const MAX_MESSAGE_CHARACTERS = 400_000;
const MAX_IMAGES = 8;
const MAX_WARNINGS = 5;

const EXPLICIT_START = /^(?:~|\.{1,2})?\/./;
const FILE_NAME = /^[^@()]*\.[a-z][a-z\d]{0,3}$/i;

interface Location {
  /** As the user wrote it. */
  path: string;
  range?: LineRange;
}

/** The first reading of the mention that exists. */
function locate(workspace: Workspace, { names }: Mention): Location | undefined {
  return names
    .flatMap((name): Location[] => [{ path: name }, splitRange(name)])
    .find(({ path }) => path !== '/' && isPresent(spelledAsOnDisk(workspace, path)));
}

/** For a mention that names nothing: the path that was meant, unless it reads as a decorator, handle or package. */
function missingPath(workspace: Workspace, { names, isDeliberate }: Mention): string | undefined {
  const { path } = splitRange(names.at(-1) ?? '');
  const [folder = '', ...rest] = path.split('/');
  const isInKnownFolder = folder !== '' && rest.length > 0 && isDirectory(spelledAsOnDisk(workspace, folder));

  return isDeliberate || isInKnownFolder || EXPLICIT_START.test(path) || FILE_NAME.test(path)
    ? path
    : undefined;
}

interface MentionContext {
  turn: Turn;
  seesImages: boolean;
  /** Asked before the file system is. */
  resolvers: readonly Pick<Feature, 'resolveMention'>[];
}

interface MentionResult {
  attachments: Attachment[];
  seen?: FileVersion;
  warning?: string;
}

/**
 * Naming a path is consent to read it, but pasted text can name one too. So a protected path is judged as
 * `read_file` would be, and so is a link in the workspace that leads out of it.
 */
async function requireReadable({ turn }: MentionContext, path: string, target: Target): Promise<void> {
  const { workspace } = turn;
  const place = placeOf(workspace, target.path, 'read');

  if (
    place === 'inside' ||
    (place === 'outside' && !isWithin(workspace.root, spelledAsOnDisk(workspace, path)))
  ) {
    return;
  }

  const args = { filepath: path };
  const prepared = await readFile.prepare(args, { workspace, seenFiles: turn.chat.seenFiles });
  const call: ToolCallPart = {
    type: 'tool_call',
    id: `mention_${randomUUID()}`,
    name: readFile.name,
    arguments: JSON.stringify(args),
  };

  await authorise(turn, call, prepared, { title: readFile.action, subject: target.name }).catch(() => {
    throw new Error(turn.say('Reading it needs approval, which was not given.'));
  });
  target.confirmUnmoved();
}

async function fromPath(context: MentionContext, { path, range }: Location): Promise<MentionResult> {
  const { turn, seesImages } = context;
  const target = targetOf(turn.workspace, path);
  const label = range ? `${target.name}:${range.first}-${range.last}` : target.name;

  await requireReadable(context, path, target);

  const { parts, ...rest } = await readMentioned({ target, range, turn, seesImages });

  return { ...rest, attachments: parts.map((part) => ({ label, part })) };
}

async function find(context: MentionContext, mention: Mention): Promise<MentionResult> {
  const { turn, resolvers } = context;

  for (const name of mention.names.toReversed()) {
    for (const resolver of resolvers) {
      const attachments = await resolver.resolveMention?.(name, turn.signal);

      if (attachments) {
        return { attachments };
      }
    }
  }

  const location = locate(turn.workspace, mention);

  if (!location && missingPath(turn.workspace, mention)) {
    throw new Error(turn.say('There is no such file or folder.'));
  }

  return location ? fromPath(context, location) : { attachments: [] };
}

function checkRoom({ turn, seesImages }: MentionContext, attachments: readonly Attachment[]): void {
  const images = attachments.filter(({ part }) => part.type === 'image').length;
  const characters = attachments.reduce(
    (sum, { part }) => sum + (part.type === 'text' ? part.text.length : 0),
    0,
  );

  if (images > 0 && !seesImages) {
    throw new Error(
      turn.say('{0} cannot see images. Choose a model that can with /model.', turn.origin.model),
    );
  }

  if (images > MAX_IMAGES || characters > MAX_MESSAGE_CHARACTERS) {
    throw new Error(turn.say('A message can carry 400,000 characters of files and {0} images.', MAX_IMAGES));
  }
}

function reasonOf(error: unknown, turn: Turn): string {
  switch (systemCodeOf(error)) {
    case 'ENOENT':
      return turn.say('There is no such file or folder.');
    case 'EACCES':
      return turn.say('You have no permission to read it.');
    default:
      return messageOf(error);
  }
}

function warn({ turn }: MentionContext, warnings: readonly string[], unattached: Notice['unattached']): void {
  const more = warnings.length - MAX_WARNINGS;
  const lines = [...warnings.slice(0, MAX_WARNINGS), ...(more > 0 ? [turn.say('And {0} more.', more)] : [])];

  if (lines.length > 0) {
    turn.emit({
      type: 'notice',
      level: 'warning',
      text: concealKeys(lines.join('\n'), turn.keys),
      unattached,
    });
  }
}

export async function attachMentions(
  text: string,
  files: readonly string[],
  context: MentionContext,
): Promise<Attachment[]> {
  const { turn } = context;
  const mentions = [...files.map((path) => ({ names: [path], isDeliberate: true })), ...findMentions(text)];
  const unattached: Notice['unattached'] = [];
  const attached: Attachment[] = [];
  const warnings =
    mentions.length > MAX_MENTIONS
      ? [turn.say('Only the first {0} mentions were looked up.', MAX_MENTIONS)]
      : [];

  for (const mention of mentions.slice(0, MAX_MENTIONS)) {
    if (turn.signal.aborted) {
      break;
    }

    try {
      const { attachments, seen, warning } = await find(context, mention);
      const fresh = attachments.filter(({ label }) => !attached.some((other) => other.label === label));

      checkRoom(context, [...attached, ...fresh]);
      attached.push(...fresh.map((attachment) => ({ ...attachment, seen })));
      warnings.push(...(warning ? [warning] : []));
    } catch (error) {
      const path = concealKeys(mention.names.at(-1) ?? '', turn.keys);
      const reason = concealKeys(reasonOf(error, turn), turn.keys);

      unattached.push({ path, reason });
      warnings.push(turn.say('@{0} was not attached. {1}', path, reason));
    }
  }

  warn(context, warnings, unattached);

  return attached.map(({ label, part, seen }) => ({
    label,
    seen,
    part: part.type === 'text' ? { ...part, text: concealKeys(part.text, turn.keys) } : part,
  }));
}
