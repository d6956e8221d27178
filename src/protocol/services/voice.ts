export type VoiceService = Record<never, never>;
