/** Calls into plugins: with their settings, in isolation, and with their failures put into words. */

import { isDeepStrictEqual } from 'node:util';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Settings } from '../../config/settings.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import type { PluginConfig } from './api.ts';
import { type PluginCall, PluginIsolation } from './isolation.ts';
import type { LoadedPlugin } from './registry.ts';

export type PluginServices = Pick<FeatureServices, 'configuration' | 'ask' | 'emit' | 'lifetime'>;

/** Who is waiting for the call. What is left out belongs to no chat. */
export type Caller = Partial<Pick<PluginCall, 'ask' | 'signal' | 'timeLimitMs' | 'onLastOutput'>> & {
  emit?(notice: Notice): void;
};

const KEY_SETTINGS = { voice: 'groqApiKey', critic: 'apiKey', subagent: 'apiKey' };

function withoutKeys({ apiKey, ...settings }: Settings): PluginConfig {
  const config: PluginConfig = settings;

  for (const [section, key] of Object.entries(KEY_SETTINGS)) {
    const values = config[section];

    if (values) {
      config[section] = Object.fromEntries(Object.entries(values).filter(([name]) => name !== key));
    }
  }

  return config;
}

export class PluginHost {
  readonly isolation = new PluginIsolation();

  /** One object for the whole run, since plugins keep their state in it. */
  private readonly shared: PluginConfig = {};
  private copied: PluginConfig = {};

  /** `keys` are the user's, which nothing that is shown may hold. */
  constructor(
    readonly services: PluginServices,
    private readonly keys: readonly string[],
  ) {}

  /** `origin` is the chat's provider and model. */
  config(origin?: { provider: string; model: string }): PluginConfig {
    const current = withoutKeys(this.services.configuration.settings);

    for (const key of Object.keys({ ...this.copied, ...current })) {
      if (!isDeepStrictEqual(current[key], this.copied[key])) {
        this.shared[key] = structuredClone(current[key]);
      }
    }

    this.copied = current;

    return Object.assign(this.shared, origin);
  }

  call<Result>(plugin: LoadedPlugin, caller: Caller, work: () => Result): Promise<Awaited<Result>> {
    const { services } = this;
    const { ask = services.ask, signal = services.lifetime, emit = services.emit, timeLimitMs } = caller;
    const show = (text: string): void => emit({ type: 'notice', level: 'info', text: this.conceal(text) });

    return this.isolation.run(
      {
        ask,
        signal,
        timeLimitMs,
        show,
        onLastOutput: (text) => (caller.onLastOutput ?? show)(this.conceal(text)),
        onStrayError: (error) => this.warn(plugin, error),
      },
      work,
    );
  }

  describeFailure({ name }: LoadedPlugin, error: unknown): string {
    return this.services.configuration.say(
      'The plugin {0} failed: {1}',
      name,
      this.conceal(messageOf(error)),
    );
  }

  warn(plugin: LoadedPlugin, error: unknown): void {
    const text = this.describeFailure(plugin, error);

    this.isolation.outside(() => this.services.emit({ type: 'notice', level: 'warning', text }));
  }

  conceal(text: string): string {
    return concealKeys(text, this.keys);
  }
}
