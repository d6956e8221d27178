/** What was found in other agents' files, before anyone has agreed to it. */

import type { HooksByEvent } from '../../config/hook-settings.ts';
import type { ImportedServer } from '../../engine/configuration/imported.ts';

/** A file or a plugin. */
export interface Source {
  /** A file's path, or a plugin's id, which an update does not change. */
  name: string;
  /** The project's folder whose trust it needs. What is the user's own has none. */
  folder?: string;
}

/** Something that loosens a rule or runs a program. Consent is given to `label`, which is all that is shown. */
export type Offer = { source: Source; label: string } & (
  | { kind: 'allow'; rules: string[] }
  | { kind: 'hook'; hooks: HooksByEvent }
  | { kind: 'server'; server: ImportedServer }
);

/** A rule that only holds the model back, and so needs no consent. */
export interface Restriction {
  source: Source;
  list: 'deny' | 'ask';
  label: string;
  rules: string[];
  /** For a rule such as `Skill(deploy)`: the kind of definition, and the names that it covers. */
  definition?: { kind: string; pattern: RegExp };
}

/** A folder of skills, commands or agents. A plugin may also name a single one. */
export interface Definitions {
  source: Source;
  kind: string;
  path: string;
  plugin?: { name: string; variables: Record<string, string> };
}

export interface Findings {
  offers: Offer[];
  restrictions: Restriction[];
  definitions: Definitions[];
  unsupported: { source: Source; label: string }[];
  /** A sentence for each file that could not be read. */
  faults: string[];
}

export const DEFINITION_KINDS = ['commands', 'skills', 'agents'] as const;
