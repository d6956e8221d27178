import type { Tool } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import { usableTokens, windowKey, windowOf } from '../../engine/context-size.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type AssistantMessage, callsOf } from '../../protocol/messages.ts';
import type { AutomaticCompaction } from './automatic.ts';

/** A shorter conversation has nothing to compact, so its server is not asked for the window. */
const MIN_HISTORY_TOKENS = 500;
/** Output within this many tokens of the end is never blanked to save money. */
const KEPT_TOKENS = 20_000;
/** The clients hear of a change in size once it is this share of the whole. */
const NOTABLE_SHARE = 0.02;

class ChatCompaction implements ChatFeature {
  private automatic: AutomaticCompaction | undefined;
  private steps = 0;
  private announced = 0;

  constructor(private readonly session: ChatContext) {}

  async tools(): Promise<Tool[]> {
    const { session } = this;

    if (!session.chat.history.isCompacted) {
      return [];
    }

    const { searchHistory } = await import('./search-history.ts');
    const { roomOf } = await import('./compact.ts');

    return [searchHistory(session.chat, () => roomOf(session))];
  }

  async beforeStep(turn: Turn): Promise<void> {
    const { chat, models } = this.session;
    const { size, messages } = chat.history;

    this.steps += 1;

    if (size >= MIN_HISTORY_TOKENS && messages.length > 1) {
      if (!chat.windows.has(windowKey(models))) {
        await (await loadWindow()).lookUpWindow(this.session, turn.signal);
      }

      const window = windowOf(chat, models);

      if (window && this.isOn && chat.tokens >= (chat.wantsFullContext ? window : usableTokens(window))) {
        await (await this.automaticFor(turn)).whenNearlyFull();
      }
    }

    // A compaction that no request has followed yet has just done this work, or was just taken back.
    if (this.isOn && size > KEPT_TOKENS && !chat.wantsFullContext && chat.prefixChange !== 'compaction') {
      await (await import('./blanking.ts')).blankWhenCheaper(this.session, turn);
    }

    if (Math.abs(chat.tokens - this.announced) > this.announced * NOTABLE_SHARE) {
      this.announced = chat.tokens;
      this.session.announce();
    }
  }

  async recover(turn: Turn, error: unknown): Promise<boolean> {
    if (!(error instanceof BananaError) || error.code !== 'context_overflow') {
      return false;
    }

    (await loadWindow()).learnWindow(this.session, error.message);

    return this.isOn && (await this.automaticFor(turn)).afterOverflow(this.steps);
  }

  /** Some servers number calls by what they can see, and so start over after a summary. */
  async reviseReply({ chat }: Turn, reply: AssistantMessage): Promise<AssistantMessage> {
    const { retiredCallIds } = chat.history;

    if (!callsOf(reply).some(({ id }) => retiredCallIds.has(id))) {
      return reply;
    }

    const { randomCallId } = await import('../../providers/reply.ts');
    const content = reply.content.map((part) =>
      part.type === 'tool_call' && retiredCallIds.has(part.id) ? { ...part, id: randomCallId() } : part,
    );

    return { ...reply, content };
  }

  afterTurn(): void {
    this.automatic = undefined;
  }

  private get isOn(): boolean {
    return this.session.configuration.settings.autoCompact !== false;
  }

  private async automaticFor(turn: Turn): Promise<AutomaticCompaction> {
    const { AutomaticCompaction } = await import('./automatic.ts');
    const others = turn.watchers.filter((watcher) => watcher !== this);

    this.automatic ??= new AutomaticCompaction(this.session, turn, others);

    return this.automatic;
  }
}

const run: Command['run'] = async (context, argument): Promise<CommandResult> =>
  (await import('./clean.ts')).clean(context, argument);

export function compactionFeature(): Feature {
  return {
    attach: (session: ChatContext): ChatFeature => new ChatCompaction(session),
    commands: async (): Promise<Command[]> => [
      {
        name: '/clean',
        description: 'Summarise the conversation to make room; also /clean show and /clean undo',
        run,
      },
      { name: '/compact', description: 'The same as /clean', run },
    ],
  };
}

/** Finds out the model's context window. */
export const loadWindow = (): Promise<typeof import('./window.ts')> => import('./window.ts');
