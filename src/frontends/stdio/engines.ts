import { resolve } from 'node:path';
import type { Client } from '../../protocol/client/client.ts';
import type { ClientOptions, OpenClient } from '../../protocol/client/options.ts';
import { BananaError } from '../../protocol/errors.ts';
import { diagnosticPrinter } from '../headless.ts';
import { type EngineHolder, HeldEngine } from '../held-engine.ts';

const MAX_ENGINES = 256;

function refuseModelCall(): never {
  throw new BananaError('no_model', 'No model is set up.');
}

/** One engine for each working directory, started on first use. */
export class Engines {
  private readonly held = new Map<string, HeldEngine>();

  constructor(
    private readonly openClient: OpenClient,
    private readonly cwd: string,
    private readonly listener: Pick<EngineHolder, 'hear' | 'answers'>,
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
    await Promise.allSettled([...this.held.values()].map((engine) => engine.close()));
  }

  private open(key: string, options: ClientOptions): Promise<Client> {
    if (!this.held.has(key) && this.held.size >= MAX_ENGINES) {
      throw new BananaError(
        'too_large',
        `One process works in at most ${MAX_ENGINES} directories. Start another.`,
      );
    }

    const engine = this.held.get(key) ?? this.hold(options);

    this.held.set(key, engine);

    return engine.client().catch((error: unknown) => {
      this.held.delete(key);

      throw error;
    });
  }

  private hold(options: ClientOptions): HeldEngine {
    const { hear, answers } = this.listener;
    const print = diagnosticPrinter();

    return new HeldEngine({
      open: (): Client => this.openClient(options),
      answers,
      hear(event, client): void {
        print(event);
        hear(event, client);
      },
    });
  }
}

export async function hasModel(client: Client): Promise<boolean> {
  return (await client.request('tools.providers')).some(({ active }) => active);
}
