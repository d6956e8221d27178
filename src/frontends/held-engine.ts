/** How the API, stdio, ACP and the library hold an engine. */
import type { Client } from '../protocol/client/client.ts';
import type { EngineEvent } from '../protocol/events.ts';
import type { Question } from '../protocol/questions.ts';

export interface EngineHolder {
  open(): Client;
  hear(event: EngineEvent, client: Client): void;
  /** Whether the front end will answer the question. Any other is dismissed, so that nothing waits for it. */
  answers(question: Question): boolean;
  /** Runs after the start, before anyone gets the client. */
  prepare?(client: Client): Promise<unknown> | undefined;
}

/** An engine that starts on first use. A start that fails, as on a faulty settings file, is tried again at the next. */
export class HeldEngine {
  private started: Promise<Client> | undefined;
  private starting: Client | undefined;

  constructor(private readonly holder: EngineHolder) {}

  client(): Promise<Client> {
    this.started ??= this.start();

    return this.started;
  }

  async close(): Promise<void> {
    // The first ends whatever the start is waiting for, and the second whatever it went on to open.
    await this.starting?.close();
    await (await this.started?.catch(() => undefined))?.close();
  }

  private async start(): Promise<Client> {
    const { open, hear, answers, prepare } = this.holder;
    const client = open();

    this.starting = client;
    client.subscribe((event) => {
      hear(event, client);

      if (event.type === 'question' && !answers(event.question)) {
        void client.answer(event.question.id, null);
      }
    });

    try {
      await client.start();
      await prepare?.(client);

      return client;
    } catch (error) {
      this.started = undefined;
      await client.close();

      throw error;
    } finally {
      this.starting = undefined;
    }
  }
}
