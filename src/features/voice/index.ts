import type { Command } from '../../engine/command.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';

const voice: Command = {
  name: '/voice',
  description: 'Speak a message, or send a .wav or .mp3 file as one; setup changes the service',
  run: async (context, argument) => (await import('./command.ts')).runVoice(context, argument),
};

export function voiceFeature(services: FeatureServices): Feature {
  return {
    services: { voice: async () => (await import('./service.ts')).createService(services) },
    commands: async () => [voice],
  };
}
