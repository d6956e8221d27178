import { maskSecrets } from '../../config/masking.ts';
import type { Adjustments } from '../../engine/configuration/configuration.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { CarriedSettings, LiveSettings, SettingsService } from '../../protocol/client/settings.ts';
import { BananaError } from '../../protocol/errors.ts';
import { choiceOf, currentSelection, liveSettings } from './live.ts';

export function createService(context: FeatureServices): SettingsService {
  const { configuration, sessions, ask, lifetime } = context;

  async function show(): Promise<LiveSettings> {
    const { provider = null, model = null, ...rest } = await liveSettings(context);

    return maskSecrets({ provider, model, ...rest }) as LiveSettings;
  }

  return {
    async read(): Promise<LiveSettings> {
      await configuration.reloadUserSettings();
      await configuration.reloadVendors();

      return show();
    },

    async update(values, { save = false } = {}): Promise<LiveSettings> {
      await (await import('./update.ts')).updateSettings(context, values, save);

      return show();
    },

    async carry(): Promise<CarriedSettings> {
      const [session] = sessions.values();
      const selection = session && (await currentSelection(context));

      return {
        ...configuration.adjustments,
        ...(session && selection && { model: choiceOf(selection), mode: session.stance.mode }),
      } satisfies Adjustments;
    },

    async adopt(carried): Promise<void> {
      configuration.adjustments = { ...(carried as Adjustments) };
      await configuration.reloadVendors();
      await context.saveSettings([]);
    },

    async signInToChatGpt(showLine, signal): Promise<void> {
      const { isSignedIn, runLogin } = await import('../setup/sign-in.ts');
      const endedWell = await runLogin({
        configuration,
        ask,
        signal: AbortSignal.any([signal, lifetime]),
        emit: (event) => event.type === 'notice' && showLine(event.text),
      });

      if (!endedWell || !(await isSignedIn(configuration))) {
        throw new BananaError('auth', "The sign-in did not succeed. The server's terminal shows why.");
      }
    },
  };
}
