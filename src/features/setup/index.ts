/** Choosing a provider and a model: the first run's wizard, and its commands. */
import type { Feature, FeatureServices } from '../../engine/feature.ts';

export function setupFeature({ configuration, ask, emit, lifetime }: FeatureServices): Feature {
  return {
    commands: async () => (await import('./commands.ts')).MODEL_COMMANDS,
    setUpModel: async () =>
      (await import('./setup.ts')).runSetup({ configuration, ask, emit, signal: lifetime }),
  };
}

/** Signs in to ChatGPT. */
export const loadSignIn = (): Promise<typeof import('./sign-in.ts')> => import('./sign-in.ts');
