/** What the behavioural suite needs of a front end. A driver uses only what a user or client of it can. */
import type { createMachine } from '../../../support/machine.ts';
import type { ModelServer } from '../../../support/model-server/index.ts';

export interface Setting {
  machine: ReturnType<typeof createMachine>;
  server: ModelServer;
  /** The id of a saved chat. */
  resume?: string;
  /** The answer to each approval. Without it they stay open, where the front end can wait. */
  approves?: boolean;
}

export type Ending = 'done' | 'cancelled' | 'failed';

export interface Conversation {
  /** What was shown of a resumed chat. */
  history: string;
  /** Each approval so far, as it was shown. */
  asked(): string[];
  /** The replies and failures so far, with any reply that is still streaming. */
  shown(): string;
  send(text: string): Promise<Ending>;
  cancel(): unknown;
  /** Leaves in the ordinary way, and resolves to the chat's id. */
  close(): Promise<string>;
}

export type Driver = (setting: Setting) => Promise<Conversation>;
