/** One provider at one address, and the models that a chat has used there. */
import { resolve } from 'node:path';
import type { Billing, MeteredModel } from '../../agent/meter.ts';
import { productVariable } from '../../platform/environment.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Effort, ModelInfo } from '../../protocol/models.ts';
import type { ModelEvent, Provider } from '../../providers/provider.ts';
import { createProvider } from '../../providers/vendors/connect.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { modelsOnServer, type Server, serverFor } from './connection.ts';
import { effortFor, infoFor } from './model-facts.ts';
import type { Selection } from './selection.ts';

export interface ActiveModel extends MeteredModel {
  info: ModelInfo;
  effort?: Effort;
}

/** Each costs a refused request and a look at the list. */
const MAX_SUCCESSORS = 8;

export class Endpoint {
  readonly server: Server;

  private readonly lifetime = new AbortController();
  /** A provider keeps its socket and what it made of the history, so each is made once. */
  private readonly providers = new Map<string, Provider>();
  /** For each model that the provider turned out not to have, the one in its place. */
  private readonly successors = new Map<string, string>();

  constructor(
    private readonly configuration: Configuration,
    readonly selection: Selection,
  ) {
    this.server = serverFor(configuration, selection, this.lifetime.signal);
  }

  /** Settles which model is meant, and for the embedded one fetches what it needs. */
  async prepare(
    model: string | undefined,
    emit: (event: TurnEvent) => void,
    signal: AbortSignal,
  ): Promise<string> {
    if (this.server.vendor.isEmbedded) {
      const { prepareLocalModel } = await import('./local-model.ts');

      return prepareLocalModel(this.configuration, this.server, model, { emit, signal });
    }

    const first = model ?? (await modelsOnServer(this.server))[0];

    if (!first) {
      throw new BananaError(
        'not_found',
        `${this.server.vendor.name} has no models. Load one there, or name one with --model.`,
      );
    }

    return first;
  }

  activate(model: string, chosenEffort?: Effort): ActiveModel {
    const { settings } = this.configuration;
    const { vendor } = this.server;
    const info = infoFor(this.configuration, vendor, model);
    const effort = effortFor(settings, { vendor, model, info }, chosenEffort);
    const name = `${model} ${effort}`;
    const origin = { provider: vendor.id, model };
    const provider =
      this.providers.get(name) ??
      this.traced(createProvider({ ...this.server, model, info, effort }), origin);

    this.providers.set(name, provider);

    return {
      provider,
      origin,
      info,
      price: info.price,
      billing: async (): Promise<Billing> => (await import('./billing.ts')).billingOf(this.server),
      effort,
    };
  }

  /** The model that stands for one that Banana chose: itself, until the provider is found not to have it. */
  inPlaceOf(model: string): string {
    const successor = this.successors.get(model);

    return successor === undefined ? model : this.inPlaceOf(successor);
  }

  /** After a failure of a model that Banana chose. Resolves to whether a successor has taken its place. */
  private async replace(model: string, error: unknown, emit: (event: TurnEvent) => void): Promise<boolean> {
    const { successors, server } = this;

    if (!(error instanceof BananaError) || error.code !== 'rejected') {
      return false;
    }

    if (!successors.has(model) && successors.size < MAX_SUCCESSORS) {
      const { findSuccessor } = await import('./successors.ts');
      const successor = await findSuccessor(server, model, error, [...successors.keys()]);

      // Another request may have met the same failure meanwhile.
      if (successor && !successors.has(model) && this.inPlaceOf(successor) !== model) {
        const { say } = this.configuration;
        const text = say(
          '{0} no longer has {1}, so {2} takes its place.',
          server.vendor.name,
          model,
          successor,
        );

        successors.set(model, successor);
        emit({ type: 'notice', level: 'warning', text });
      }
    }

    return successors.has(model);
  }

  /** Asks a model that Banana chose through `connect`, and its successor if it is gone. */
  following(model: string, connect: (model: string) => Provider, emit: (event: TurnEvent) => void): Provider {
    const endpoint = this;

    return async function* (request, signal): AsyncGenerator<ModelEvent> {
      for (;;) {
        const asked = endpoint.inPlaceOf(model);

        try {
          return yield* connect(asked)(request, signal);
        } catch (error) {
          if (signal.aborted || !(await endpoint.replace(asked, error, emit))) {
            throw error;
          }
        }
      }
    };
  }

  close(): void {
    this.lifetime.abort();
  }

  private traced(provider: Provider, origin: ActiveModel['origin']): Provider {
    const { options, root } = this.configuration;
    const given = productVariable(options.host.env, 'LLM_TRACE_PATH');

    if (!given) {
      return provider;
    }

    const path = resolve(options.host.cwd, given) + (given.endsWith('/') ? '/' : '');

    return async function* (request, signal): AsyncGenerator<ModelEvent> {
      const { withTrace } = await import('../../providers/trace.ts');

      yield* withTrace(provider, { path, origin, workspace: root })(request, signal);
    };
  }
}
