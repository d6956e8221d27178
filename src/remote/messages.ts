/** What travels sealed between a computer and its phone. Every string may hold untrusted text. */
import * as z from 'zod/mini';
import { MODES } from '../protocol/chat.ts';
import type { ChatState } from '../protocol/chat-state.ts';
import type { EngineEvent } from '../protocol/events.ts';
import type { Question } from '../protocol/questions.ts';

/** What a pairing lets the phone do. The computer keeps it, and holds the phone to it. */
export type Level = 'approve' | 'full';

export const MAX_PHOTOS = 4;
/** Of one photo, as base64. */
export const MAX_PHOTO_CHARACTERS = 1_400_000;
export const MAX_TEXT_CHARACTERS = 100_000;
const PHOTO_TYPES = ['image/jpeg', 'image/png', 'image/webp'] as const;

/** `deny_only`: an approval that the phone is not shown whole. `computer`: the phone is told only that it waits. */
export type RemoteQuestion = Question & { limit?: 'deny_only' | 'computer' };

export interface RemoteState extends ChatState {
  questions: readonly RemoteQuestion[];
}

/** One of the engine's events, as the phone may see it. */
export interface Entry {
  event: EngineEvent;
  /** By the computer's clock. Absent where the log does not say. */
  at?: number;
  /** How many messages of the user and the model the chat had by then. */
  place: number;
  /** With a call's result: how the question about it ended. */
  approval?: { decision: 'allowed' | 'denied'; by: 'phone' | 'computer' };
  /** With the end of a turn: it is worth a notification. */
  isNews?: true;
  /** With a receipt: what to ask for its diff by. */
  checkpoint?: string;
}

interface OfChat {
  chatId: string;
  /** Counts a chat's batches of events, afresh in each process. */
  number: number;
  /** The turn under way, which Stop must name. */
  turnId?: string;
}

export interface ChatSnapshot extends OfChat {
  type: 'snapshot';
  state: RemoteState;
  /** The end of the conversation. */
  entries: Entry[];
  /** False on an approve-only pairing, and for a chat that another program drives. */
  canControl: boolean;
}

export interface Batch extends OfChat {
  type: 'events';
  entries: Entry[];
  /** The number of the last snapshot or batch that the relay was to keep. */
  follows: number;
  /** It holds only streamed text, so the relay passes it on and does not keep it. */
  isLive?: true;
}

/** `waiting`: the computer holds it for the model's next step. `delivered`: it is in the chat's log. */
export type Delivery = { type: 'delivery'; messageId: string } & (
  | { state: 'waiting' | 'delivered' }
  | { state: 'refused'; reason: string }
);

export type MachineMessage =
  | ChatSnapshot
  | Batch
  | Delivery
  /** The chats that a process has open now. `canStart` marks `banana remote`. */
  | { type: 'process'; chatIds: string[]; level: Level; canStart?: true }
  | { type: 'reply'; callId: string; value?: unknown; error?: string }
  | { type: 'unpair' };

const chatId = z.string().check(z.regex(/^[\w-]{1,100}$/));
const identifier = z.string().check(z.maxLength(100));
const text = z.string().check(z.maxLength(MAX_TEXT_CHARACTERS));

const photoSchema = z.object({
  mimeType: z.enum(PHOTO_TYPES),
  base64: z.string().check(z.maxLength(MAX_PHOTO_CHARACTERS), z.regex(/^[A-Za-z\d+/]+={0,2}$/)),
});

export const draftSchema = z.object({ text, photos: z.array(photoSchema).check(z.maxLength(MAX_PHOTOS)) });

const callSchema = z.discriminatedUnion('name', [
  z.object({ name: z.literal('mode'), chatId, mode: z.enum(MODES) }),
  z.object({ name: z.literal('undo'), chatId }),
  z.object({ name: z.literal('diff'), chatId, checkpoint: identifier }),
  z.object({ name: z.literal('earlier'), chatId, through: z.int() }),
  z.object({ name: z.literal('folders') }),
  z.object({ name: z.literal('start'), chatId, folder: text }),
]);

/** All that a phone can say. Nothing here names a command, a setting, a rule or a file. */
export const phoneMessageSchema = z.discriminatedUnion('type', [
  /** To an approval. `digest` is of the request as the phone showed it. */
  z.object({
    type: z.literal('answer'),
    requestId: identifier,
    decision: z.enum(['approve', 'deny']),
    digest: identifier,
    reason: z.optional(text),
  }),
  /** To any other question. Null dismisses it. */
  z.object({
    type: z.literal('choice'),
    questionId: identifier,
    answer: z.union([text, z.array(text), z.boolean(), z.null()]),
  }),
  z.object({ type: z.literal('stop'), chatId, turnId: identifier }),
  /** May come any number of times: the chat takes each `messageId` once. */
  z.extend(draftSchema, { type: z.literal('send'), chatId, messageId: identifier }),
  z.object({ type: z.literal('call'), callId: identifier, call: callSchema }),
  /** Asks for a snapshot of one chat, or of all that the process has open. */
  z.object({ type: z.literal('refresh'), chatId: z.optional(chatId) }),
  z.object({ type: z.literal('unpair') }),
]);

export type PhoneMessage = z.infer<typeof phoneMessageSchema>;
export type Draft = z.infer<typeof draftSchema>;
export type Call = z.infer<typeof callSchema>;
export type Choice = Extract<PhoneMessage, { type: 'choice' }>['answer'];

export interface CallResults {
  /** What the terminal would print. */
  mode: string;
  undo: string;
  /** `withheld` are the protected files, whose text stays on the computer. */
  diff: { diff: string; isCut: boolean; withheld: string[] };
  earlier: Entry[];
  /** Latest first, written as a chat's `status.workspace` is. */
  folders: string[];
  start: null;
}
