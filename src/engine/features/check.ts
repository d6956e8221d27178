import type { Turn } from '../../agent/turn.ts';
import type { Mode } from '../../protocol/client.ts';
import type { CheckPlan } from '../../workflows/check.ts';
import type { Configuration } from '../configuration.ts';
import type { Session } from '../session.ts';
import type { ChatFeature, Feature, FeatureServices } from './feature.ts';

const DEFAULT_ROUNDS = 3;
const DEFAULT_TIMEOUT_SECONDS = 600;

export function checkPlanOf({ options, settings, say }: Configuration, mode?: Mode): CheckPlan | undefined {
  const command = (options.check ?? settings.check)?.trim();
  const timeoutMs = (settings.checkTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const isForEditing = mode !== 'plan' && mode !== 'ask';
  const usually = options.interactive ? 'skip' : 'warn';

  return command
    ? {
        command,
        rounds: settings.checkRounds ?? DEFAULT_ROUNDS,
        timeoutMs,
        sandbox: options.sandbox ?? false,
        whenUnchanged: settings.checkAlways && isForEditing ? 'run' : usually,
        say,
      }
    : undefined;
}

export function checkFeature({ configuration }: FeatureServices): Feature {
  function attach(session: Session): ChatFeature {
    let watcher: { beforeEnd(turn: Turn): Promise<boolean> } | undefined;

    return {
      async beforeEnd(turn): Promise<boolean> {
        const plan = checkPlanOf(configuration, session.stance.mode);

        watcher ??= plan && (await import('../../workflows/check.ts')).checkWatcher(plan);

        return watcher?.beforeEnd(turn) ?? false;
      },
      afterTurn(): void {
        watcher = undefined;
      },
    };
  }

  return { attach };
}
