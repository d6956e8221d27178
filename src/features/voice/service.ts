import type { FeatureServices } from '../../engine/feature.ts';
import type { Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import { GROQ_MODELS, isGroq, voiceService } from './speech-server.ts';
import { checkAudio, transcribe } from './transcribe.ts';

export function createService({ configuration }: FeatureServices): Service<'voice'> {
  return {
    async transcribe(speech, signal): Promise<string> {
      const { settings, directories, options } = configuration;
      const usual = await voiceService(settings.voice ?? {}, directories, options.host.env);
      const { model = usual.model, apiKey = usual.apiKey } = speech;
      const models = new Set([...GROQ_MODELS, ...(isGroq(usual.baseUrl) ? [] : [usual.model])]);
      const bytes = Buffer.from(speech.base64, 'base64');

      checkAudio(speech.name, bytes.length);

      if (!models.has(model)) {
        throw new BananaError(
          'invalid_input',
          `There is no voice model "${model}". Choose one of: ${[...models].join(', ')}.`,
        );
      }

      if (isGroq(usual.baseUrl) && !apiKey) {
        throw new BananaError(
          'no_key',
          'Groq needs a key. Send one with the audio, or set voice.groqApiKey.',
        );
      }

      return transcribe({ ...usual, model, apiKey }, { name: speech.name, bytes }, signal);
    },
  };
}
