import { resolve } from 'node:path';
import type { Client } from '../../protocol/client/client.ts';
import type { ClientOptions, OpenClient } from '../../protocol/client/options.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { diagnosticPrinter } from '../headless.ts';

const MAX_ENGINES = 256;

function refuseModelCall(): never {
  throw new BananaError('no_model', 'No model is set up.');
}

/** One engine for each working directory, started on first use. */
export class Engines {
  private readonly started = new Map<string, Promise<Client>>();

  constructor(
    private readonly openClient: OpenClient,
    private readonly cwd: string,
    private readonly onEvent: (client: Client, event: EngineEvent) => void,
  ) {}

  at(workDirectory = ''): Promise<Client> {
    const workspace = resolve(this.cwd, workDirectory);

    return this.open(workspace, { workspace });
  }

  /** Tools need no model, so with none set up they get an engine that does not look for one. */
  async forTools(): Promise<Client> {
    const usual = await this.at();

    return (await hasModel(usual)) ? usual : this.open('tools', { hostModel: refuseModelCall });
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.started.values()].map(async (client) => (await client).close()));
  }

  private open(key: string, options: ClientOptions): Promise<Client> {
    if (!this.started.has(key) && this.started.size >= MAX_ENGINES) {
      throw new BananaError(
        'too_large',
        `One process works in at most ${MAX_ENGINES} directories. Start another.`,
      );
    }

    const client = this.started.get(key) ?? this.start(key, options);

    this.started.set(key, client);

    return client;
  }

  private async start(key: string, options: ClientOptions): Promise<Client> {
    const client = this.openClient(options);

    client.subscribe(diagnosticPrinter());
    client.subscribe((event) => this.onEvent(client, event));

    try {
      await client.start();

      return client;
    } catch (error) {
      this.started.delete(key);
      await client.close();

      throw error;
    }
  }
}

export async function hasModel(client: Client): Promise<boolean> {
  return (await (await client.service('tools')).providers()).some(({ active }) => active);
}
