/** What a list shows of one saved chat. */
import * as z from 'zod/mini';
import { messageOf } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import { parseLine, readChat } from '../recovery.ts';
import { readBananaCodeChat } from './banana-code/chat-file.ts';
import type { ChatFile } from './files.ts';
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
  messageCount: z.int(),
  /** The start of the first prompt. */
  preview: z.string(),
  /** Why the chat cannot be opened. */
  problem: z.optional(z.string()),
});

export type ChatSummary = z.infer<typeof chatSummarySchema>;

interface Facts
  extends Partial<Pick<ChatSummary, 'title' | 'updatedAt' | 'provider' | 'model' | 'workspace'>> {
  prompt: string;
  messageCount: number;
}

function conversationFacts(messages: readonly Message[]): Facts {
  return { prompt: firstPromptOf(messages), messageCount: messages.length };
}

function skimConversation(log: LogLines): Facts {
  const messageLines = log.lines.filter(({ type }) => type === 'message');
  let prompt = '';

  for (const line of messageLines) {
    const entry = line.role === 'user' ? parseLine(log.textAt(line)) : undefined;

    prompt = entry?.type === 'message' ? firstPromptOf([entry.message]) : '';

    if (prompt) {
      break;
    }
  }

  return { prompt, messageCount: messageLines.length };
}

function logFacts({ id, path }: ChatFile): Facts {
  const log = new LogLines(path);
  const { provider, model, workspace } = log.last('settings')?.settings ?? {};
  const isRewound = log.lines.some(({ type }) => type === 'rewind');
  const conversation = isRewound
    ? conversationFacts(readChat(id, path).readTranscript())
    : skimConversation(log);

  return { ...conversation, title: log.last('title')?.title, provider, model, workspace };
}

function bananaCodeFacts({ path }: ChatFile): Facts {
  const { title, updatedAt, provider, model, messages } = readBananaCodeChat(path);

  return { ...conversationFacts(messages), title, updatedAt, provider, model };
}

/** Never throws, so that one broken file cannot break a list. */
export function summarise(file: ChatFile, modifiedAt: Date): ChatSummary {
  const { id, format } = file;

  try {
    const { prompt, title, updatedAt, ...rest } = format === 'log' ? logFacts(file) : bananaCodeFacts(file);
    const preview = startOf(prompt, PREVIEW_CHARACTERS);

    return {
      id,
      title: title || fallbackTitle(preview),
      updatedAt: updatedAt ?? modifiedAt.toISOString(),
      ...rest,
      preview,
    };
  } catch (error) {
    const updatedAt = modifiedAt.toISOString();

    return { id, title: '', updatedAt, messageCount: 0, preview: '', problem: messageOf(error) };
  }
}
