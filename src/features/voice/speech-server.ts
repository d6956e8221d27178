/** Which server transcribes, with which model and key. */
import { readSavedKeys } from '../../config/credentials.ts';
import type { VoiceSettings } from '../../config/voice-settings.ts';
import type { Directories } from '../../platform/environment.ts';
import type { Environment } from '../../protocol/host.ts';

export const GROQ_URL = 'https://api.groq.com/openai/v1';
export const GROQ_MODELS = ['whisper-large-v3-turbo', 'whisper-large-v3'] as const;

export interface SpeechServer {
  baseUrl: string;
  model: string;
  apiKey: string | undefined;
  /** For the proxy variables. */
  env: Environment;
}

/** A key is saved under its server's origin, so that a change of `voice.baseUrl` cannot carry it elsewhere. */
export function keyName(baseUrl: string): string {
  return `voice ${URL.parse(baseUrl)?.origin}`;
}

export function isGroq(baseUrl: string): boolean {
  return keyName(baseUrl) === keyName(GROQ_URL);
}

export async function voiceService(
  settings: VoiceSettings,
  directories: Directories,
  env: Environment,
): Promise<SpeechServer> {
  const baseUrl = settings.baseUrl?.trim() || GROQ_URL;
  const saved = (await readSavedKeys(directories))[keyName(baseUrl)]?.apiKey;
  const keys = isGroq(baseUrl) ? [settings.groqApiKey, saved, env.GROQ_API_KEY] : [saved];

  return {
    baseUrl,
    model: settings.model?.trim() || GROQ_MODELS[0],
    apiKey: keys.map((key) => key?.trim()).find(Boolean),
    env,
  };
}
