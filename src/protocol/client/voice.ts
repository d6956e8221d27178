export interface Speech {
  /** Its ending tells the format. */
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
  /** These two take the place of those in the settings. */
  apiKey?: string;
  model?: string;
}

export interface VoiceService {
  /** A failure's code is `config` where the audio, the key or the model is at fault. */
  transcribe(speech: Speech, signal: AbortSignal): Promise<string>;
}
