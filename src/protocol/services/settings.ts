export type SettingsService = Record<never, never>;
