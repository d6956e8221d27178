/** The models of one chat: the chosen one, Auto's pick for a turn, Guard's, and the fallbacks. */
import type { Chat } from '../../agent/log/chat.ts';
import { Meter, type Payer } from '../../agent/meter.ts';
import { withoutRefusedImages } from '../../agent/refused-images.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { ChatSettings } from '../../protocol/log.ts';
import type { Effort } from '../../protocol/models.ts';
import type { ModelEvent, Provider } from '../../providers/provider.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { type ActiveModel, Endpoint } from './endpoint.ts';
import { infoFor, priceWarning } from './model-facts.ts';
import { AUTO, type Selection, selectProvider } from './selection.ts';

export interface Choice {
  endpoint: Endpoint;
  /** A model's id, or `AUTO`. */
  model: string;
  /** Nobody named the model, so a successor may take its place. */
  isDefault?: boolean;
}

/** Readies a selection for use, and tells the user what they should know of it. */
export async function openChoice(
  configuration: Configuration,
  selection: Selection,
  emit: (event: TurnEvent) => void,
  signal: AbortSignal,
): Promise<Choice> {
  const { vendor, key, warnings } = selection;
  const endpoint = new Endpoint(configuration, selection);
  const model = await endpoint.prepare(selection.model, emit, signal);

  for (const text of [...warnings, priceWarning(vendor, model)].filter((warning) => warning !== undefined)) {
    emit({ type: 'notice', level: 'warning', text });
  }

  if (key) {
    const text = configuration.say('Using {0} with the key from {1}.', vendor.name, key.source);

    emit({ type: 'notice', level: 'info', text });
  }

  return { endpoint, model, isDefault: model === selection.defaultModel };
}

export class ChatModels {
  debug: boolean;
  readonly meter: Meter;

  /** Takes the choice's place once that has failed, until the user chooses again. */
  private fallback: Choice | undefined;
  private fallbacksUsed = 0;
  private route: { model: string; effort: Effort } | undefined;

  constructor(
    private readonly configuration: Configuration,
    private readonly chat: Chat,
    public chosen: Choice,
    private readonly emit: (event: TurnEvent) => void,
    payer?: Payer,
  ) {
    this.meter = new Meter(chat, configuration.maxCost, emit, payer, (model) => this.offerPrices(model));
    this.debug = configuration.settings.debug ?? false;
  }

  get current(): Choice {
    return this.fallback ?? this.chosen;
  }

  /** The model that answers the next request. */
  get active(): ActiveModel {
    const { endpoint } = this.current;
    const { model, effort, isNamed } = this.wanted;

    return endpoint.activate(isNamed ? model : endpoint.inPlaceOf(model), effort);
  }

  /** Whether the user named the active model, which is then never swapped. */
  get isNamed(): boolean {
    return this.wanted.isNamed;
  }

  /** What a resumed chat needs to reach the same model, and to be found from its checkout. It holds no secret. */
  get remembered(): Pick<ChatSettings, 'provider' | 'model' | 'isDefaultModel' | 'baseUrl' | 'origin'> {
    const { root, origin } = this.configuration;
    const { endpoint, model, isDefault } = this.chosen;
    const url = endpoint.selection.baseUrlIsForThisRun ? URL.parse(endpoint.server.baseUrl) : null;

    return {
      provider: endpoint.server.vendor.id,
      model: isDefault ? endpoint.inPlaceOf(model) : model,
      ...(isDefault && { isDefaultModel: true }),
      ...(url && { baseUrl: url.origin + url.pathname }),
      ...(origin !== root && { origin }),
    };
  }

  /** The chat's own model, for a request outside the conversation. `purpose` goes in the log. */
  aside(purpose: string): Provider {
    return this.throughActive((active) => this.meter.wrap(active, purpose));
  }

  /** A cheaper model of the same provider, where the provider has one. */
  small(purpose: string): Provider {
    const { guardModel } = this.current.endpoint.server.vendor;

    return guardModel ? this.atLowEffort(guardModel, purpose) : this.aside(purpose);
  }

  /** Answers the chat, going down the list of fallbacks when a provider cannot. */
  readonly provider: Provider = (request, signal) => this.answer(request, signal);

  choose(choice: Choice): void {
    for (const old of [this.fallback, this.chosen]) {
      if (old?.endpoint !== choice.endpoint) {
        old?.endpoint.close();
      }
    }

    this.chosen = choice;
    this.fallback = undefined;
    this.fallbacksUsed = 0;
    this.route = undefined;
  }

  /** Makes settings that a connection reads only once take effect. */
  reconnect(): void {
    const { chosen } = this;

    this.choose({ ...chosen, endpoint: new Endpoint(this.configuration, chosen.endpoint.selection) });
  }

  /** In Auto Mode, has the router pick the model for the chat's last message. */
  async routeTurn(signal: AbortSignal): Promise<void> {
    const { endpoint, model } = this.current;
    const { vendor } = endpoint.server;
    const { settings } = this.configuration;

    if (model !== AUTO || !vendor.auto) {
      return;
    }

    const { route } = await import('./routing.ts');
    const isFreeTier = settings.geminiFreeTier && (vendor.keyOf ?? vendor.id) === 'gemini';
    const candidates = vendor.auto.candidates
      .filter((id) => !isFreeTier || id.includes('flash'))
      .map((id) => endpoint.inPlaceOf(id));
    const question = {
      candidates: [...new Set(candidates)].map((id) => ({
        id,
        price: infoFor(this.configuration, vendor, id).price,
      })),
      fallback: endpoint.inPlaceOf(vendor.auto.fallback),
      warmModel: this.chat.lastReplyUsage?.model,
      history: this.chat.history.messages,
    };
    const picked = await route(this.atLowEffort(vendor.auto.router, 'router'), question, signal);

    if (!signal.aborted) {
      const text = `Auto: ${picked.model}, effort ${picked.effort} (${picked.reason || 'no reason given'}).`;

      this.route = picked;
      this.emit({
        type: 'notice',
        level: 'info',
        text: this.debug ? `${text}\n${picked.diagnostics}` : text,
      });
    }
  }

  close(): void {
    this.fallback?.endpoint.close();
    this.chosen.endpoint.close();
  }

  /** The model for the next request, before any successor. */
  private get wanted(): { model: string; effort?: Effort; isNamed: boolean } {
    const { endpoint, model, isDefault } = this.current;

    if (model !== AUTO) {
      return { model, isNamed: !isDefault };
    }

    return { model: endpoint.server.vendor.auto?.fallback ?? model, ...this.route, isNamed: false };
  }

  private throughActive(connect: (active: ActiveModel) => Provider): Provider {
    const { endpoint } = this.current;
    const { model, effort, isNamed } = this.wanted;
    const ask = (id: string): Provider => connect(endpoint.activate(id, effort));

    return isNamed ? ask(model) : endpoint.following(model, ask, this.emit);
  }

  private atLowEffort(model: string, purpose: string): Provider {
    const { endpoint } = this.current;

    return endpoint.following(
      model,
      (id) => this.meter.wrap(endpoint.activate(id, 'low'), purpose),
      this.emit,
    );
  }

  private offerPrices(model: string): void {
    const { options, say } = this.configuration;

    if (options.interactive) {
      const text = say(
        '{0} has no known price. Type /model --refresh to fetch prices from models.dev.',
        model,
      );

      this.emit({ type: 'notice', level: 'info', text });
    }
  }

  private async *answer(...[request, signal]: Parameters<Provider>): AsyncGenerator<ModelEvent> {
    for (;;) {
      const { chat, emit } = this;
      const { say } = this.configuration;
      const provider = this.throughActive((active) =>
        withoutRefusedImages(this.meter.wrap(active, 'chat'), { chat, origin: active.origin, emit, say }),
      );

      try {
        return yield* provider(request, signal);
      } catch (error) {
        const cannotAnswer =
          error instanceof BananaError && (error.code === 'quota' || error.code === 'unavailable');

        if (signal.aborted || !cannotAnswer || !(await this.takeNextFallback(signal))) {
          throw error;
        }

        const { provider, model } = this.active.origin;
        const reason = `${error.message} Carrying on with ${provider}/${model}, from "fallbacks".`;

        yield { type: 'retry', attempt: this.fallbacksUsed, reason, delayMs: 0 };
      }
    }
  }

  private async takeNextFallback(signal: AbortSignal): Promise<boolean> {
    for (const entry of this.configuration.settings.fallbacks?.slice(this.fallbacksUsed) ?? []) {
      const [provider = '', ...model] = entry.split('/');

      this.fallbacksUsed += 1;

      try {
        const selection = await selectProvider(this.configuration, { provider, model: model.join('/') });
        const next = await openChoice(this.configuration, selection, this.emit, signal);

        this.fallback?.endpoint.close();
        this.fallback = next;
        this.route = undefined;

        return true;
      } catch (error) {
        this.emit({
          type: 'notice',
          level: 'warning',
          text: `The fallback ${provider} is passed over: ${messageOf(error)}`,
        });
      }
    }

    // The list starts over with the next request, since an outage may have ended by then.
    this.choose(this.chosen);

    return false;
  }
}
