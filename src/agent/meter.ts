/** Every request that a chat pays for passes through here, whoever makes it, so one budget holds for them all. */

import { BananaError } from '../protocol/errors.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { UsageEntry } from '../protocol/log.ts';
import { textOf, type Usage } from '../protocol/messages.ts';
import type { Price } from '../protocol/models.ts';
import { amountInWords, dollars, NOTHING_SPENT } from '../protocol/spending.ts';
import { billOf, promptTokens } from '../providers/prices.ts';
import type { ModelEvent, ModelRequest, Provider, Received } from '../providers/provider.ts';
import { explainCacheLoss } from './cache-loss.ts';
import type { Chat } from './log/chat.ts';
import { BYTES_PER_TOKEN, sizeOfAll, sizeOfText } from './log/size.ts';

export interface MeteredModel {
  provider: Provider;
  origin: { provider: string; model: string };
  effort?: string;
  price?: Price;
}

/** Some servers that count nothing send zeros. */
function isCounted(usage: Usage | undefined): usage is Usage {
  return usage !== undefined && (promptTokens(usage) + usage.output > 0 || usage.reportedCost !== undefined);
}

function entryFor({ origin, effort, price }: MeteredModel, purpose: string, usage: Usage): UsageEntry {
  return {
    type: 'usage',
    at: new Date().toISOString(),
    purpose,
    ...origin,
    effort,
    usage,
    ...billOf(price, usage),
  };
}

type Asker = Pick<UsageEntry, 'purpose' | 'model'>;

/** Where the chat's last request used the cache, this one is taken to have read that much from it. */
function estimatePrompt(chat: Chat, { purpose, model }: Asker, request: ModelRequest): Usage {
  const last = chat.lastReplyUsage;
  const isChat = purpose === 'chat';
  const tokens = isChat
    ? chat.tokens
    : sizeOfText(request.system + JSON.stringify(request.tools)) + sizeOfAll(request.messages);
  const cached =
    isChat && last?.model === model && !chat.prefixChange ? last.usage.cacheRead + last.usage.cacheWrite : 0;
  const cacheRead = Math.min(cached, tokens);

  return { input: tokens - cacheRead, cacheRead, cacheWrite: 0, output: 0 };
}

/** For a request with no final count. Some servers count the prompt first, or as they go, and that is believed. */
function estimateUsage(chat: Chat, asker: Asker, request: ModelRequest, { usage, bytes }: Received): Usage {
  const counted = usage && promptTokens(usage) > 0 ? usage : estimatePrompt(chat, asker, request);

  return { ...usage, ...counted, output: Math.max(usage?.output ?? 0, Math.ceil(bytes / BYTES_PER_TOKEN)) };
}

/** Who pays for a child chat, and what its requests are called there. */
export interface Payer {
  meter: Meter;
  purpose: string;
}

export class Meter {
  private readonly warnedOf = new Set<string>();

  /** `cap` is in dollars, over the chat's whole life. */
  constructor(
    private readonly chat: Chat,
    private readonly cap: number | undefined,
    private readonly emit: (event: TurnEvent) => void,
    private readonly payer?: Payer,
  ) {}

  wrap(model: MeteredModel, purpose: string): Provider {
    const meter = this;

    return async function* (request, signal): AsyncGenerator<ModelEvent> {
      let unbilled: Received | undefined;

      function onReply(reply: Received): void {
        unbilled = reply;
      }

      // A reply that breaks off is billed too, but its usage would have come at its end.
      function billBrokenReply(): void {
        const received = unbilled;

        unbilled = undefined;

        if (received && (received.bytes > 0 || isCounted(received.usage))) {
          meter.recordEstimate(model, purpose, request, received);
        }
      }

      meter.checkBudget();

      try {
        for await (const event of model.provider({ ...request, chatId: meter.chat.id, onReply }, signal)) {
          if (event.type === 'retry') {
            billBrokenReply();
            meter.checkBudget();
          } else if (event.type === 'finish') {
            const bytes = unbilled?.bytes ?? Buffer.byteLength(textOf(event.message));

            unbilled = undefined;

            if (isCounted(event.usage)) {
              meter.recordCount(model, purpose, event.usage);
            } else {
              meter.recordEstimate(model, purpose, request, { bytes, usage: undefined });
            }
          }

          yield event;
        }
      } finally {
        billBrokenReply();
      }
    };
  }

  private checkBudget(): void {
    const { cost, estimated } = this.chat.spending;

    this.payer?.meter.checkBudget();

    if (this.cap !== undefined && cost >= this.cap) {
      throw new BananaError(
        'budget',
        `This chat has cost ${amountInWords(cost, estimated > 0)}, which reaches its cap of ${dollars(this.cap)}. To go on, resume it with a higher --max-cost.`,
      );
    }
  }

  private log(entry: UsageEntry): void {
    this.chat.append(entry);
    this.emit({ type: 'usage', spending: this.chat.spending });
    this.payer?.meter.log({ ...entry, purpose: this.payer.purpose });
  }

  private recordCount(model: MeteredModel, purpose: string, usage: Usage): void {
    const entry = entryFor(model, purpose, usage);
    const loss = purpose === 'chat' ? explainCacheLoss(this.chat, entry, model.price) : undefined;

    this.log(entry);
    this.warnIfUnpriced(entry);

    if (loss) {
      this.emit({ type: 'notice', level: 'info', text: loss });
    }
  }

  private recordEstimate(
    model: MeteredModel,
    purpose: string,
    request: ModelRequest,
    received: Received,
  ): void {
    const estimate = estimateUsage(this.chat, { purpose, ...model.origin }, request, received);
    const entry = {
      ...entryFor(model, purpose, estimate),
      usage: NOTHING_SPENT.usage,
      estimate,
      savings: null,
    };

    this.log(entry);
    this.warnIfUnpriced(entry);
  }

  private warnIfUnpriced({ provider, model, cost }: UsageEntry): void {
    if (cost === null && this.cap !== undefined && !this.warnedOf.has(model)) {
      this.warnedOf.add(model);
      this.emit({
        type: 'notice',
        level: 'warning',
        text:
          `The cost of ${model} is unknown, so the cap cannot be enforced on it. ` +
          `Give its price in the settings, under models."${provider}/${model}".`,
      });
    }
  }
}
