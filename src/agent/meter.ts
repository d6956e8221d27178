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

export interface Billing {
  /** Its tokens cost money, unlike a local server's or a subscription's. */
  isBilled: boolean;
  /** Its replies may name their own cost, as OpenRouter's do. */
  mayReportCost: boolean;
  /** A refresh of the catalogue may bring its price. */
  canRefresh: boolean;
}

export interface MeteredModel {
  provider: Provider;
  origin: { provider: string; model: string };
  effort?: string;
  price?: Price;
  /** Asked only of a model with no price. */
  billing?(): Promise<Billing>;
}

function priceSetting({ origin }: MeteredModel): string {
  return `models."${origin.provider}/${origin.model}".price`;
}

function unpricedError(model: MeteredModel, { canRefresh }: Billing): BananaError {
  const refresh = canRefresh ? 'Run `banana models --refresh`, or give' : 'Give';

  return new BananaError(
    'budget',
    `The price of ${model.origin.model} is unknown, so the cap cannot be kept. ${refresh} it in the settings as ` +
      `${priceSetting(model)}: {"input": …, "output": …}, in dollars per million tokens.`,
  );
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
  /** The models that have answered at an unknown cost, here or in a child chat. */
  private readonly costless: Set<string>;

  /** `cap` is in dollars, over the chat's whole life. */
  constructor(
    private readonly chat: Chat,
    private readonly cap: number | undefined,
    private readonly emit: (event: TurnEvent) => void,
    private readonly payer?: Payer,
    private readonly offerPrices?: (model: string) => void,
  ) {
    this.costless = payer?.meter.costless ?? new Set();
  }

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

      await meter.checkPrice(model);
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

            if (!model.price && event.usage?.reportedCost === undefined) {
              await meter.meetUnknownCost(model);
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

  /** Under a cap, a billed model with no price is asked only while its replies may name their cost. */
  private async checkPrice(model: MeteredModel): Promise<void> {
    const isCapped = this.cap !== undefined || this.payer?.meter.cap !== undefined;
    const billing = isCapped && !model.price ? await model.billing?.() : undefined;

    if (billing?.isBilled && (!billing.mayReportCost || this.costless.has(priceSetting(model)))) {
      throw unpricedError(model, billing);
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
  }

  /** Ends a capped turn on a billed model, and otherwise tells the user once. */
  private async meetUnknownCost(model: MeteredModel): Promise<void> {
    const setting = priceSetting(model);
    const isFirst = !this.costless.has(setting);
    const name = model.origin.model;

    this.costless.add(setting);
    await this.checkPrice(model);

    if (isFirst && this.cap !== undefined) {
      const text = `The cost of ${name} is unknown, so the cap cannot be enforced on it. Give its price in the settings, as ${setting}.`;

      this.emit({ type: 'notice', level: 'warning', text });
    } else if (isFirst && (await model.billing?.())?.canRefresh) {
      this.offerPrices?.(name);
    }
  }
}
