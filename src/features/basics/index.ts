/** The commands that every chat has. */
import type { Feature, FeatureServices } from '../../engine/feature.ts';

export function basicsFeature({ client }: Pick<FeatureServices, 'client'>): Feature {
  return { commands: async () => (await import('./commands.ts')).basicCommands(() => client.listCommands()) };
}
