/** The methods that an external engine may call on us. */

import type { Session } from '../../engine/session.ts';
import type { Handlers } from '../../platform/stdio-channel.ts';
import { BananaError, documentedCode, messageOf } from '../../protocol/errors.ts';
import { type Result, WireError } from '../../protocol/stdio-wire.ts';

/** The outcome of the latest `llm.chat`. */
export type ModelOutcome = { text: string } | { error: unknown };

export class Hosting {
  private readonly running = new Map<string, { controller: AbortController; work: Promise<unknown> }>();

  constructor(
    private readonly session: () => Session,
    private readonly onModel: (outcome: ModelOutcome) => void,
  ) {}

  readonly handlers: Handlers = {
    'llm.chat': (params, id) =>
      this.run(id, async (signal): Promise<Result<'llm.chat'>> => {
        try {
          const result = await (await import('./hosted-model.ts')).askModel(this.session(), params, signal);

          this.onModel({ text: result.content ?? '' });

          return result;
        } catch (error) {
          const isMissing = error instanceof BananaError && documentedCode(error.code) === 'config';

          this.onModel({ error });

          throw new WireError(isMissing ? 'no_llm_backend' : 'llm_backend_error', messageOf(error));
        }
      }),

    'llm.cancel': ({ request_id }): Result<'llm.cancel'> => {
      const request = this.running.get(request_id);

      request?.controller.abort();

      return { cancelled: request !== undefined };
    },

    'shell.run': (params, id) =>
      this.run(id, async (signal): Promise<Result<'shell.run'>> => {
        try {
          return await (await import('./hosted-shell.ts')).runShell(this.session(), params, signal);
        } catch (error) {
          throw new WireError('shell_backend_error', messageOf(error));
        }
      }),

    'tool.call': ({ name }) => ({ error: `This client has no tool "${name}".` }),
  };

  /** Resolves once every request and command under way has ended. */
  async stopAll(): Promise<void> {
    const all = [...this.running.values()];

    for (const { controller } of all) {
      controller.abort();
    }

    await Promise.allSettled(all.map(({ work }) => work));
  }

  private run<Value>(id: string, task: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    if (this.running.has(id)) {
      throw new WireError('bad_params', `The id "${id}" belongs to a request that is under way.`);
    }

    const controller = new AbortController();
    const work = task(controller.signal).finally(() => this.running.delete(id));

    this.running.set(id, { controller, work });

    return work;
  }
}
