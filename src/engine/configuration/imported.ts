/** What a feature has found in other agents' files, for our own loaders. What needs consent is here only with it. */

import type { ChatCopy } from '../../agent/saved-chats/chat-store.ts';
import type { HooksByEvent } from '../../config/hook-settings.ts';
import type { PermissionSettings } from '../../config/settings.ts';
import type { ImportedDefinitions } from '../../workspace/definitions/definition-folders.ts';

/** The rules of one file, in our spelling. */
export interface ImportedRules extends PermissionSettings {
  path: string;
}

export interface ImportedServer {
  name: string;
  /** As in `mcp.json`. */
  entry: unknown;
  /** Where it is written, for errors. */
  place: string;
  /** The way from the workspace up to the folder that it starts in. */
  folder: string;
  variables: Record<string, string>;
}

export interface ImportedInstructions {
  /** The user's own files. */
  ofUser(): string[];
  /** The files in folders above the repository, the outermost first. */
  above(): string[];
  /** The files of one folder of the repository. `isNested` is for one below the workspace. */
  inFolder(folder: string, isNested: boolean): string[];
}

export interface ImportedChat {
  id: string;
  agent: string;
  title: string;
  /** An ISO time. */
  updatedAt: string;
  /** What the user and the model wrote. It reads the whole file. */
  said(): Promise<string[]>;
}

export interface ImportedChats {
  /** Those of this folder. */
  list(): Promise<ImportedChat[]>;
  /** Of the chat whose id starts with `wanted`, if there is one. */
  copy(wanted: string): Promise<ChatCopy | undefined>;
}

export interface Imported {
  rules: readonly ImportedRules[];
  hooks: readonly HooksByEvent[];
  /** Of two with one name, the later counts. */
  servers: readonly ImportedServer[];
  instructions?: ImportedInstructions;
  definitions?: ImportedDefinitions;
  chats?: ImportedChats;
}

export const NOTHING_IMPORTED: Imported = { rules: [], hooks: [], servers: [] };
