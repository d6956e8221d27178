import type { Change } from '../../config/save.ts';
import type { Feature, FeatureServices } from '../feature.ts';
import type { Session } from '../session.ts';

export interface ServiceContext extends FeatureServices {
  features: readonly Feature[];
  sessions: ReadonlyMap<string, Session>;
  /** Throws for a chat that is not open. */
  session(chatId: string): Session;
  closeChat(chatId: string): Promise<void>;
  /** Saves any `changes` to `config.json`, then tells the clients and the features that the settings have changed. */
  saveSettings(changes: Change[]): Promise<void>;
}
