import type { Watcher } from '../../agent/turn.ts';
import type { Hook, HookEvent } from '../../config/hook-settings.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';

export function hooksFeature({ configuration }: FeatureServices): Feature {
  const hooksFor = (event: HookEvent): Hook[] => configuration.hooksFor(event);

  function attach(): ChatFeature {
    let loading: Promise<Watcher> | undefined;

    function watcherFor(event: HookEvent): Promise<Watcher> | undefined {
      if (hooksFor(event).length === 0) {
        return undefined;
      }

      loading ??= import('./watcher.ts').then(({ hookWatcher }) =>
        hookWatcher({ hooksFor, say: (...words) => configuration.say(...words) }),
      );

      return loading;
    }

    return {
      beforeCall: async (turn, call) => (await watcherFor('beforeTool'))?.beforeCall?.(turn, call),
      afterCall: async (turn, call, output) =>
        (await watcherFor('afterTool'))?.afterCall?.(turn, call, output) ?? output,
      beforeEnd: async (turn, reply) => (await watcherFor('turnEnd'))?.beforeEnd?.(turn, reply) ?? false,
    };
  }

  return { attach };
}
