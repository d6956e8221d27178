/** One provider at one address, and the models that a chat has used there. */
import { resolve } from 'node:path';
import type { MeteredModel } from '../../agent/meter.ts';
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

export class Endpoint {
  readonly server: Server;

  private readonly lifetime = new AbortController();
  /** A provider keeps its socket and what it made of the history, so each is made once. */
  private readonly active = new Map<string, ActiveModel>();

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
    const info = infoFor(settings, vendor, model);
    const effort = effortFor(settings, { vendor, model, info }, chosenEffort);
    const name = `${model} ${effort}`;
    const origin = { provider: vendor.id, model };
    const active = this.active.get(name) ?? {
      provider: this.traced(createProvider({ ...this.server, model, info, effort }), origin),
      origin,
      info,
      price: info.price,
      effort,
    };

    this.active.set(name, active);

    return active;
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
