import type { Watcher } from '../../agent/turn.ts';
import type { HookEvent } from '../../config/hook-settings.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';

export function hooksFeature({ configuration }: Pick<FeatureServices, 'configuration'>): Feature {
  let loading: Promise<Watcher> | undefined;

  function watcherFor(event: HookEvent): Promise<Watcher> | undefined {
    if (configuration.hooksFor(event).length === 0) {
      return undefined;
    }

    loading ??= import('./watcher.ts').then(({ hookWatcher }) => hookWatcher(configuration));

    return loading;
  }

  const watcher: Watcher = {
    beforeCall: async (turn, call) => (await watcherFor('beforeTool'))?.beforeCall?.(turn, call),
    afterCall: async (turn, call, output) =>
      (await watcherFor('afterTool'))?.afterCall?.(turn, call, output) ?? output,
    beforeEnd: async (turn, reply) => (await watcherFor('turnEnd'))?.beforeEnd?.(turn, reply) ?? false,
  };

  return { attach: () => watcher };
}
