/** The keys of `config.json` as they hold now, flags included, with secrets masked. */
export interface LiveSettings {
  /** Both are `null` while nothing names them. */
  provider: string | null;
  model: string | null;
  api?: { allowedOrigins?: string[]; allowedHosts?: string[] };
  [key: string]: unknown;
}

/** What has been changed in one engine, for another to take over. It holds secrets, and only an engine reads it. */
export type CarriedSettings = object;

export interface SettingsService {
  /** Reads the user's file again, since another program may have changed it. */
  read(): Promise<LiveSettings>;

  /**
   * Replaces top-level keys in this engine, and with `save` in `config.json` too. `null` unsets a key, and a value
   * that is sent back as it was read changes nothing. A change of model is refused during a turn.
   */
  update(values: Record<string, unknown>, options?: { save?: boolean }): Promise<LiveSettings>;

  carry(): Promise<CarriedSettings>;

  /** Call it before any chat opens. */
  adopt(carried: CarriedSettings): Promise<void>;

  /** Runs Codex's browser login. `show` gets each line that it prints, one of which is the address to open. */
  signInToChatGpt(show: (line: string) => void, signal: AbortSignal): Promise<void>;
}
