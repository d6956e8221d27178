/** A chat of another agent's, in the one shape that each of their formats is read into. */

import { isRecord } from '../../../platform/records.ts';
import type { ImagePart, TextPart } from '../../../protocol/messages.ts';

export type Content = (TextPart | ImagePart)[];
export type Row = Record<string, unknown>;

export interface ForeignCall {
  type: 'call';
  name: string;
  args: Record<string, unknown>;
  /** Absent for a call that was never answered. */
  result?: { content: Content; isError: boolean };
}

export type Step = { at?: string } & (
  | { kind: 'prompt' | 'steering' | 'note'; content: Content }
  /** Reasoning is left out: it is sealed for the model and the prefix that it followed. */
  | { kind: 'reply'; model: string; parts: (TextPart | ForeignCall)[] }
  /** From here on, their model saw this in place of the steps before. */
  | { kind: 'summary'; text: string }
);

export interface ForeignChat {
  steps: Step[];
  folder?: string;
  /** What could not be read, for the user. */
  damagedLines: number;
  /** It goes on from a chat whose file is gone. */
  lacksStart?: boolean;
}

export interface ForeignFile {
  id: string;
  path: string;
}

/** What a list shows. */
export interface Heading {
  title: string;
  folder?: string;
}

export interface ChatFormat {
  agent: string;
  /** All their chats, or at least those of these folders. */
  files(folders?: readonly string[]): ForeignFile[];
  /** Reads little of the file. Undefined for a sub-agent's chat, one with no prompt, or one of another folder. */
  heading(file: ForeignFile, folders?: readonly string[]): Promise<Heading | undefined>;
  read(file: ForeignFile): Promise<ForeignChat>;
}

export function recordIn(value: unknown): Row {
  return isRecord(value) ? value : {};
}

export function recordsIn(value: unknown): Row[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function stringIn(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function textPart(text: string): TextPart {
  return { type: 'text', text };
}

export function textIn(content: Content): string {
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
}
