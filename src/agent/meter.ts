/** Every request that a chat pays for passes through here, whoever makes it, so one budget holds for them all. */
import { BananaError } from '../protocol/errors.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { UsageEntry } from '../protocol/log.ts';
import type { Usage } from '../protocol/messages.ts';
import type { Price } from '../protocol/models.ts';
import { dollars, NOTHING_SPENT } from '../protocol/spending.ts';
import { billOf } from '../providers/prices.ts';
import type { ModelEvent, Provider } from '../providers/provider.ts';
import { explainCacheLoss } from './cache-loss.ts';
import type { Chat } from './chat.ts';

export interface MeteredModel {
  provider: Provider;
  origin: { provider: string; model: string };
  effort?: string;
  price?: Price;
}

/** Without `usage`, the cost is unknown. */
function entryFor({ origin, effort, price }: MeteredModel, purpose: string, usage?: Usage): UsageEntry {
  return {
    type: 'usage',
    at: new Date().toISOString(),
    purpose,
    ...origin,
    effort,
    usage: usage ?? NOTHING_SPENT.usage,
    ...(usage ? billOf(price, usage) : { cost: null, savings: null }),
  };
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
      let isUnderWay = false;

      meter.checkBudget();

      // A reply that breaks off is billed too, but its usage would have come at its end.
      try {
        for await (const event of model.provider({ ...request, chatId: meter.chat.id }, signal)) {
          if (event.type === 'finish') {
            meter.recordReply(model, purpose, event.usage);
          } else if (event.type === 'retry' && isUnderWay) {
            meter.log(entryFor(model, purpose));
          }

          isUnderWay = event.type !== 'finish' && event.type !== 'retry';

          yield event;
        }
      } finally {
        if (isUnderWay) {
          meter.log(entryFor(model, purpose));
        }
      }
    };
  }

  private checkBudget(): void {
    const { cost } = this.chat.spending;

    this.payer?.meter.checkBudget();

    if (this.cap !== undefined && cost >= this.cap) {
      throw new BananaError(
        'budget',
        `This chat has cost ${dollars(cost)}, which reaches its cap of ${dollars(this.cap)}. To go on, resume it with a higher --max-cost.`,
      );
    }
  }

  private log(entry: UsageEntry): void {
    this.chat.append(entry);
    this.emit({ type: 'usage', spending: this.chat.spending });
    this.payer?.meter.log({ ...entry, purpose: this.payer.purpose });
  }

  private recordReply(model: MeteredModel, purpose: string, usage: Usage | undefined): void {
    const { origin, price } = model;
    const entry = entryFor(model, purpose, usage);
    const loss = usage && purpose === 'chat' ? explainCacheLoss(this.chat, entry, price) : undefined;

    this.log(entry);

    if (loss) {
      this.emit({ type: 'notice', level: 'info', text: loss });
    }

    if (entry.cost === null && this.cap !== undefined && !this.warnedOf.has(origin.model)) {
      const remedy = usage
        ? `Give its price in the settings, under models."${origin.provider}/${origin.model}".`
        : 'Its server reports no usage.';

      this.warnedOf.add(origin.model);
      this.emit({
        type: 'notice',
        level: 'warning',
        text: `The cost of ${origin.model} is unknown, so the cap cannot be enforced on it. ${remedy}`,
      });
    }
  }
}
