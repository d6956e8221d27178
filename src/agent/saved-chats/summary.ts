/** What a list shows of one saved chat. */
import * as z from 'zod/mini';
import { messageOf } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import type { ChatFile, ReadBytes } from '../log/files.ts';
import { parseLine } from '../log/log-file.ts';
import { readChat } from '../log/recovery.ts';
import { readBananaCodeChat } from './banana-code/chat-file.ts';
import { LogLines } from './log-lines.ts';
import { fallbackTitle, firstPromptOf, startOf } from './wording.ts';

const PREVIEW_CHARACTERS = 100;

export const chatSummarySchema = z.object({
  id: z.string(),
  /** Empty for a chat with no title and no message. */
  title: z.string(),
  /** An ISO time. */
  updatedAt: z.string(),
  provider: z.optional(z.string()),
  model: z.optional(z.string()),
  workspace: z.optional(z.string()),
  /** The folder that `workspace` is a worktree of. */
  origin: z.optional(z.string()),
  messageCount: z.int(),
  /** The start of the first prompt. */
  preview: z.string(),
  /** Why the chat cannot be opened. */
  problem: z.optional(z.string()),
});

export type ChatSummary = z.infer<typeof chatSummarySchema>;

interface MessageFacts {
  prompt: string;
  messageCount: number;
}

type Facts = MessageFacts & Partial<ChatSummary>;

function messageFacts(messages: readonly Message[]): MessageFacts {
  return { prompt: firstPromptOf(messages), messageCount: messages.length };
}

/** Undefined after a rewind, when only a replay can tell what is left. */
function skimMessages(log: LogLines): MessageFacts | undefined {
  const facts = { prompt: '', messageCount: 0 };

  for (const line of log.lines) {
    if (line.kind === 'rewind') {
      return undefined;
    }

    if (line.kind === 'user' && !facts.prompt) {
      const entry = parseLine(log.textAt(line));

      facts.prompt = entry?.type === 'message' ? firstPromptOf([entry.message]) : '';
    }

    facts.messageCount += line.kind === 'settings' || line.kind === 'title' ? 0 : 1;
  }

  return facts;
}

function logFacts({ id, path }: ChatFile, read: ReadBytes): Facts {
  const log = new LogLines(read(path));
  const titled = log.last('title');
  const settled = log.last('settings');

  return {
    ...(settled?.type === 'settings' && settled.settings),
    ...(skimMessages(log) ?? messageFacts(readChat(id, path).readTranscript())),
    title: titled?.type === 'title' ? titled.title : undefined,
  };
}

function bananaCodeFacts({ path }: ChatFile): Facts {
  const { title, updatedAt, provider, model, messages } = readBananaCodeChat(path);

  return { ...messageFacts(messages), title, updatedAt, provider, model };
}

/** Never throws, so that one broken file cannot break a list. */
export function summarise(file: ChatFile, modifiedAt: Date, read: ReadBytes): ChatSummary {
  const { id, format } = file;
  const updatedAt = modifiedAt.toISOString();

  try {
    const facts = format === 'log' ? logFacts(file, read) : bananaCodeFacts(file);
    const { provider, model, workspace, origin, messageCount } = facts;
    const preview = startOf(facts.prompt, PREVIEW_CHARACTERS);
    const title = facts.title || fallbackTitle(preview);

    return {
      id,
      title,
      updatedAt: facts.updatedAt ?? updatedAt,
      provider,
      model,
      workspace,
      origin,
      messageCount,
      preview,
    };
  } catch (error) {
    return { id, title: '', updatedAt, messageCount: 0, preview: '', problem: messageOf(error) };
  }
}
