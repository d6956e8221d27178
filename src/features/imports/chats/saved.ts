/** Lists the chats of Claude Code and Codex, and copies one. Their files are only ever read. */

import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ChatCopy } from '../../../agent/saved-chats/chat-store.ts';
import { startOf } from '../../../agent/saved-chats/wording.ts';
import { ChatSecrets } from '../../../agent/secrets/chat-secrets.ts';
import { concealKeys } from '../../../agent/secrets/concealment.ts';
import type { Configuration } from '../../../engine/configuration/configuration.ts';
import type { ImportedChat } from '../../../engine/configuration/imported.ts';
import { knownKeys } from '../../../engine/configuration/keys.ts';
import { openWorkspace } from '../../../engine/configuration/workspace.ts';
import { BananaError, messageOf } from '../../../protocol/errors.ts';
import { claudeChats } from './claude.ts';
import { codexChats } from './codex.ts';
import { type CopyRules, entriesOf } from './entries.ts';
import { type ChatFormat, type ForeignChat, type ForeignFile, textIn } from './foreign-chat.ts';

const TITLE_CHARACTERS = 50;
/** A shorter word is more likely a slip than the start of one of their ids. */
const MIN_ID_CHARACTERS = 8;

interface Homes {
  claude: string;
  codex: string;
}

function formatsOf({ claude, codex }: Homes): ChatFormat[] {
  return [claudeChats(claude), codexChats(codex)];
}

/** Their agent knew nothing of what Banana hides, so a copy is held to our rules. */
async function withSecrets<Result>(
  configuration: Configuration,
  work: (rules: Pick<CopyRules, 'keys' | 'isProtected'>) => Promise<Result>,
): Promise<Result> {
  const workspace = openWorkspace(configuration, crypto.randomUUID());
  const secrets = new ChatSecrets(workspace);
  const isProtected = (path: string): boolean =>
    workspace.protectedPaths.covers(resolve(workspace.root, path));

  try {
    secrets.startTurn(await knownKeys(configuration));

    return await work({ keys: secrets.keys, isProtected });
  } finally {
    await workspace.close();
  }
}

function titleOf(text: string, keys: readonly string[]): string {
  return startOf(concealKeys(text, keys), TITLE_CHARACTERS);
}

function saidIn({ steps }: ForeignChat): string[] {
  return steps.flatMap((step) => {
    if (step.kind === 'reply') {
      return step.parts.flatMap((part) => (part.type === 'text' ? part.text : []));
    }

    return step.kind === 'prompt' || step.kind === 'steering' ? textIn(step.content) : [];
  });
}

/** A file that cannot be read is left out, so that it cannot break the list. */
export async function listChats(configuration: Configuration, homes: Homes): Promise<ImportedChat[]> {
  const folders = [configuration.root, configuration.origin];
  const chats: ImportedChat[] = [];

  for (const format of formatsOf(homes)) {
    for (const file of format.files(folders)) {
      const heading = await format.heading(file, folders).catch(() => undefined);
      const updatedAt = heading && statSync(file.path, { throwIfNoEntry: false })?.mtime.toISOString();

      if (heading && updatedAt) {
        const said = (): Promise<string[]> => format.read(file).then(saidIn, () => []);

        chats.push({ id: file.id, agent: format.agent, title: heading.title, updatedAt, said });
      }
    }
  }

  return chats.length === 0
    ? []
    : withSecrets(configuration, async ({ keys }) =>
        chats.map((chat) => ({ ...chat, title: titleOf(chat.title, keys) })),
      );
}

async function copyOf(
  configuration: Configuration,
  format: ChatFormat,
  file: ForeignFile,
): Promise<ChatCopy> {
  const { say, root } = configuration;
  const { agent } = format;
  const { steps, folder, damagedLines, lacksStart } = await format.read(file);
  const title = (await format.heading(file))?.title ?? '';
  const updatedAt = statSync(file.path).mtime.toISOString();

  if (steps.length === 0) {
    throw new BananaError('not_found', say('{0} holds no message that can be read.', file.path));
  }

  const notices = [
    damagedLines > 0 &&
      say('Lines of {0} that could not be read, and are left out: {1}.', file.path, damagedLines),
    lacksStart && say('It began in another chat, whose file is gone, so its start is missing.'),
    folder && folder !== root && say('This chat last worked in {0}. It now works in {1}.', folder, root),
  ].flatMap((text) => text || []);

  return withSecrets(configuration, async (rules) => ({
    entries: [
      ...(title ? [{ type: 'title' as const, title: titleOf(title, rules.keys), at: updatedAt }] : []),
      ...entriesOf(steps, { ...rules, agent, updatedAt }),
    ],
    notices: (id) => [
      say('This is a copy of a {0} chat, which stays as it is. The copy is {1}.', agent, id),
      ...notices,
    ],
  }));
}

/** Of the chat, in any folder, whose id starts with `wanted`. */
export async function copyChat(
  configuration: Configuration,
  homes: Homes,
  wanted: string,
): Promise<ChatCopy | undefined> {
  const start = wanted.trim().toLowerCase();
  const changedAt = ({ path }: ForeignFile): number =>
    statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const matches = (start.length < MIN_ID_CHARACTERS ? [] : formatsOf(homes))
    .flatMap((format) => format.files().map((file) => ({ format, file })))
    .filter(({ file }) => file.id.toLowerCase().startsWith(start))
    .sort((first, second) => changedAt(second.file) - changedAt(first.file));
  const count = new Set(matches.map(({ file }) => file.id)).size;
  const [match] = matches;

  if (count > 1) {
    throw new BananaError(
      'invalid_input',
      `${count} chats have an id that starts with "${start}". Give more of it.`,
    );
  }

  try {
    return match && (await copyOf(configuration, match.format, match.file));
  } catch (error) {
    throw error instanceof BananaError
      ? error
      : new BananaError('storage', `Cannot read ${match?.file.path}: ${messageOf(error)}.`);
  }
}
