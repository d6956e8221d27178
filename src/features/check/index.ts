import type { Watcher } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { Mode } from '../../protocol/chat.ts';
import type { CheckPlan } from './run-check.ts';

export type { CheckPlan };

const DEFAULT_ROUNDS = 3;
const DEFAULT_TIMEOUT_SECONDS = 600;

/** A script's exit code speaks of the check, so there it runs even if nothing changed. */
function whenUnchanged({ options, settings }: Configuration, mode: Mode): CheckPlan['whenUnchanged'] {
  const isForEditing = mode !== 'plan' && mode !== 'ask';
  const isScript = !options.interactive && !options.attended;

  if (isForEditing && settings.checkAlways) {
    return 'run';
  }

  if (isForEditing && isScript && settings.checkAlways !== false) {
    // A check from the settings also meets mere questions, which must not turn into repairs.
    return options.check === undefined ? 'report' : 'run';
  }

  return options.interactive ? 'skip' : 'warn';
}

/** For one run, in milliseconds. */
export function checkTimeoutOf({ settings }: Configuration): number {
  return (settings.checkTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
}

/** `given` takes the place of the flag and the setting. */
export function checkPlanOf(configuration: Configuration, mode: Mode, given?: string): CheckPlan | undefined {
  const { options, settings } = configuration;
  const command = (given ?? options.check ?? settings.check)?.trim();

  return command
    ? {
        command,
        rounds: settings.checkRounds ?? DEFAULT_ROUNDS,
        timeoutMs: checkTimeoutOf(configuration),
        sandbox: options.sandbox ?? false,
        whenUnchanged: whenUnchanged(configuration, mode),
      }
    : undefined;
}

export function checkFeature({ configuration }: Pick<FeatureServices, 'configuration'>): Feature {
  function attach(session: ChatContext): ChatFeature {
    let watcher: Watcher | undefined;

    return {
      async beforeEnd(turn, reply): Promise<boolean> {
        const plan = checkPlanOf(configuration, session.permissionState.mode);

        watcher ??= plan && (await loadCheck()).checkWatcher(plan);

        return watcher?.beforeEnd?.(turn, reply) ?? false;
      },
      afterTurn(): void {
        watcher = undefined;
      },
    };
  }

  return { attach };
}

/** Runs a check, by itself or at the end of a turn. */
export const loadCheck = (): Promise<typeof import('./run-check.ts')> => import('./run-check.ts');
