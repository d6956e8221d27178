import type { Prompt, Resource } from '@modelcontextprotocol/client';

export interface ListedTool {
  name: string;
  description: string;
  /** A JSON Schema whose root is an object. */
  parameters: Record<string, unknown>;
  /** Only the server's word. */
  readOnly: boolean;
}

/** All that a server lists. */
export interface Offer {
  tools: readonly ListedTool[];
  prompts: readonly Prompt[];
  resources: readonly Resource[];
  instructions: string;
}

export const NO_OFFER: Offer = { tools: [], prompts: [], resources: [], instructions: '' };
