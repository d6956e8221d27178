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

interface Conversation {
  prompt: string;
  messageCount: number;
}

interface Facts {
  conversation: Conversation;
  title?: string;
  updatedAt?: string;
  settings?: Pick<ChatSummary, 'provider' | 'model' | 'workspace' | 'origin'>;
}

function conversationOf(messages: readonly Message[]): Conversation {
  return { prompt: firstPromptOf(messages), messageCount: messages.length };
}

/** Undefined after a rewind, when only a replay can tell what is left. */
function skimConversation(log: LogLines): Conversation | undefined {
  const conversation = { prompt: '', messageCount: 0 };

  for (const line of log.lines) {
    if (line.kind === 'rewind') {
      return undefined;
    }

    if (line.kind === 'user' && !conversation.prompt) {
      const entry = parseLine(log.textAt(line));

      conversation.prompt = entry?.type === 'message' ? firstPromptOf([entry.message]) : '';
    }

    conversation.messageCount += line.kind === 'settings' || line.kind === 'title' ? 0 : 1;
  }

  return conversation;
}

function logFacts({ id, path }: ChatFile, read: ReadBytes): Facts {
  const log = new LogLines(read(path));
  const titled = log.last('title');
  const settled = log.last('settings');

  return {
    conversation: skimConversation(log) ?? conversationOf(readChat(id, path).readTranscript()),
    title: titled?.type === 'title' ? titled.title : undefined,
    settings: settled?.type === 'settings' ? settled.settings : undefined,
  };
}

function bananaCodeFacts({ path }: ChatFile): Facts {
  const { title, updatedAt, provider, model, messages } = readBananaCodeChat(path);

  return { conversation: conversationOf(messages), title, updatedAt, settings: { provider, model } };
}

/** Never throws, so that one broken file cannot break a list. */
export function summarise(file: ChatFile, modifiedAt: Date, read: ReadBytes): ChatSummary {
  const { id, format } = file;

  try {
    const { conversation, title, updatedAt, settings } =
      format === 'log' ? logFacts(file, read) : bananaCodeFacts(file);
    const preview = startOf(conversation.prompt, PREVIEW_CHARACTERS);

    return {
      id,
      title: title || fallbackTitle(preview),
      updatedAt: updatedAt ?? modifiedAt.toISOString(),
      provider: settings?.provider,
      model: settings?.model,
      workspace: settings?.workspace,
      origin: settings?.origin,
      messageCount: conversation.messageCount,
      preview,
    };
  } catch (error) {
    const updatedAt = modifiedAt.toISOString();

    return { id, title: '', updatedAt, messageCount: 0, preview: '', problem: messageOf(error) };
  }
}
