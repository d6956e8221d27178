export type HelpService = Record<never, never>;
