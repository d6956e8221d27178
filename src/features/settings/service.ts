import { maskSecrets } from '../../config/masking.ts';
import type { Adjustments } from '../../engine/configuration/configuration.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { CarriedSettings, LiveSettings, Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import { loadSignIn } from '../setup/index.ts';
import { choiceOf, currentSelection, liveSettings } from './live.ts';

export function createService(context: FeatureServices): Service<'settings'> {
  const { configuration, sessions, ask, emit } = context;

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

    async update({ values, save }): Promise<LiveSettings> {
      await (await import('./update.ts')).updateSettings(context, values, save);

      return show();
    },

    betas: async () => (await import('./switches.ts')).betasOf(configuration),

    async carry(): Promise<CarriedSettings> {
      const [session] = sessions.values();
      const selection = session && (await currentSelection(context));

      return {
        ...configuration.adjustments,
        ...(session && selection && { model: choiceOf(selection), mode: session.permissionState.mode }),
      } satisfies Adjustments;
    },

    async adopt(carried): Promise<void> {
      configuration.adjustments = { ...(carried as Adjustments) };
      await configuration.reloadVendors();
      await context.saveSettings([]);
    },

    async signInToChatGpt(_params, signal): Promise<void> {
      const { isSignedIn, runLogin } = await loadSignIn();
      const endedWell = await runLogin({
        configuration,
        ask,
        signal,
        emit: (event) => event.type === 'notice' && emit({ type: 'sign_in_output', text: event.text }),
      });

      if (!endedWell || !(await isSignedIn(configuration))) {
        throw new BananaError('auth', "The sign-in did not succeed. The server's terminal shows why.");
      }
    },
  };
}
