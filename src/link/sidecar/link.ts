/** The connection to an external engine, which is started again when it is needed after it has ended. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Listeners } from '../../platform/stdio-channel.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type Method, type Params, type Result, WireError } from '../../protocol/stdio-wire.ts';
import { type Program, startProgram } from './program.ts';

const ANSWER_SECONDS = 30;

export interface EngineLinkListeners extends Listeners {
  /** It has ended without being told to. */
  onEnd(failure: BananaError): void;
}

export class EngineLink {
  private running: Promise<Program> | undefined;
  private stopping: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly configuration: Configuration,
    private readonly listeners: EngineLinkListeners,
  ) {}

  /** Without `signal`, the answer has a time limit. */
  async request<Name extends Method>(
    method: Name,
    params: Params<Name>,
    signal?: AbortSignal,
  ): Promise<Result<Name>> {
    const { channel } = await this.program();
    const limit = signal ?? AbortSignal.timeout(ANSWER_SECONDS * 1000);

    try {
      return await channel.request(method, params, limit);
    } catch (error) {
      if (error instanceof WireError) {
        throw new BananaError('rejected', `The engine's ${method} failed (${error.code}): ${error.message}`);
      }

      throw !signal && limit.aborted
        ? new BananaError('unavailable', `The engine did not answer ${method} in ${ANSWER_SECONDS} s.`)
        : error;
    }
  }

  /** For a request that only the present process could make sense of, and whose answer changes nothing. */
  tell<Name extends Method>(method: Name, params: Params<Name>): void {
    this.running?.then(({ channel }) => channel.request(method, params)).catch(() => {});
  }

  async stop(): Promise<void> {
    const stopped = this.running?.then((program) => program.stop());

    this.running = undefined;
    this.stopping = Promise.allSettled([this.stopping, stopped]);
    await this.stopping;
  }

  private program(): Promise<Program> {
    if (this.running) {
      return this.running;
    }

    const running = this.stopping.then(() => startProgram(this.path, this.configuration, this.listeners));
    const forget = (failure?: BananaError): void => {
      if (this.running === running) {
        this.running = undefined;

        if (failure) {
          this.listeners.onEnd(failure);
        }
      }
    };

    this.running = running;
    running.then(({ ended }) => ended).then(forget, () => forget());

    return running;
  }
}
