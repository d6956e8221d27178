import type { Command } from '../commands/command.ts';
import type { Feature, FeatureServices } from './feature.ts';

const voice: Command = {
  name: '/voice',
  description: 'Speak a message, or send a .wav or .mp3 file as one; setup changes the service',
  run: async (context, argument) => (await import('../commands/voice.ts')).runVoice(context, argument),
};

export function voiceFeature(_services: FeatureServices): Feature {
  return { commands: async () => [voice] };
}
