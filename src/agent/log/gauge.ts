import type { Message, ToolSpec, Usage } from '../../protocol/messages.ts';
import { promptTokens } from '../../providers/prices.ts';
import { sizeOfText } from './size.ts';

/** No tokeniser is further than this from the estimate, so a count beyond it says nothing about text. */
const MAX_SCALE = 3;

/** How large the next request is, in constant time. `history` is always the conversation's estimated size. */
export class Gauge {
  /** The estimated size of the system prompt and the tools. */
  prefix = 0;
  /** Counted tokens for each estimated one. */
  scale = 1;

  private count: { tokens: number; history: number; awaitsReply: boolean } | undefined;

  get isCounted(): boolean {
    return this.count !== undefined;
  }

  tokens(history: number): number {
    const { tokens, history: counted } = this.count ?? { tokens: 0, history: -this.prefix };

    return Math.round(tokens + (history - counted) * this.scale);
  }

  setPrefix(system: string, tools: readonly ToolSpec[]): void {
    this.prefix = sizeOfText(system) + sizeOfText(JSON.stringify(tools));
  }

  /** Usage is logged just before the reply that it counts. */
  takeCount(usage: Usage, history: number): void {
    const prompt = promptTokens(usage);

    this.count = { tokens: prompt + usage.output, history, awaitsReply: true };
    this.scale = Math.min(MAX_SCALE, Math.max(1, prompt / (this.prefix + history)));
  }

  noteMessage({ role }: Message, history: number): void {
    if (this.count?.awaitsReply) {
      this.count.awaitsReply = false;
      this.count.history = role === 'assistant' ? history : this.count.history;
    }
  }

  /** The request that was counted is no longer the start of the next one. */
  dropCount(): void {
    this.count = undefined;
  }
}
