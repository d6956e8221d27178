/** What a feature may use of an open chat. Code that needs only a part of it asks for that part, with `Pick`. */
import type { Journal } from '../agent/journal.ts';
import type { Chat } from '../agent/log/chat.ts';
import type { ChatSecrets } from '../agent/secrets/chat-secrets.ts';
import type { Tool } from '../agent/tool.ts';
import type { Turn, Watcher } from '../agent/turn.ts';
import type { DialectName } from '../config/tool-names.ts';
import type { PermissionState, Policy } from '../permissions/policy.ts';
import type { ChatStatus, Prompt } from '../protocol/chat.ts';
import type { Notice, TurnEvent, TurnResult } from '../protocol/events.ts';
import type { UserMessage } from '../protocol/messages.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { ChatModels, Choice } from './models/chat-models.ts';

export interface ChatContext {
  readonly chat: Chat;
  /** In an attempt, that of its copy. */
  readonly configuration: Configuration;
  readonly workspace: Workspace;
  readonly permissionState: PermissionState;
  readonly policy: Policy;
  readonly models: ChatModels;
  /** That of the model in use. */
  readonly dialect: DialectName;
  readonly secrets: ChatSecrets;
  readonly status: ChatStatus;
  /** Set in a sub-agent or an attempt. */
  readonly parent: ChatContext | undefined;
  /** What a child is called: for a sub-agent, its role. */
  readonly label: string | undefined;
  /** It judges the project's files, so they must not instruct it. */
  readonly isIndependent: boolean;
  /** It was opened empty, in the place of another. */
  readonly followsClear: boolean;
  /** The user's own chat. */
  readonly root: ChatContext;
  /** The running turn, for a tool that needs more of it than its context gives. */
  readonly turn: Turn;
  /** No turn is running or waiting, and the chat is not closing. */
  readonly isIdle: boolean;
  /** Aborts when the user sends a message during this step, so that a tool that only waits can make way. */
  readonly steered: AbortSignal;

  emit(event: TurnEvent): void;
  /** Says each text only once while the chat is open. */
  tellOnce(level: Notice['level'], text: string): void;
  /** Tells the clients that something in `status` has changed. */
  announce(): void;
  /** Questions asked through the result are dismissed when `signal` aborts. */
  asker(signal: AbortSignal): Ask;

  /** Runs one turn, after any that is under way. */
  send(prompt: Prompt): Promise<TurnResult>;
  /** Runs a turn with no message of the user's, for a watcher that has news. `title` names its checkpoint. */
  wake(title: string): Promise<TurnResult>;
  /** Stops the turn for another process to go on with, and takes no more. Resolves to the messages that waited. */
  handOver(): Promise<string[]>;
  /** Goes on with a turn that another process handed over. */
  continueTurn(sofar: NonNullable<Turn['continued']>): Promise<TurnResult>;
  /** Refuses while a turn runs, and holds back any turn that is sent meanwhile. `name` is for the refusal. */
  betweenTurns<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
  /** `text` names the turn in the list of checkpoints. Close its journal afterwards. */
  newTurn(text: string, signal: AbortSignal): Turn;
  /** Sets the turn's secrets and tools, and tells the model what has changed. With no prefix, it writes a new one. */
  prepareTurn(turn: Turn, isMidTurn?: boolean): Promise<void>;
  /** The message that a prompt becomes, with its mentions attached. */
  compose(turn: Turn, prompt: Prompt): Promise<UserMessage>;
  offeredTools(): Promise<Tool[]>;
  /** Close the child when its work is done. Its log stays, beside the user's chats but not among them. */
  openChild(plan: ChildPlan): ChildChat;
}

/** A sub-agent or an attempt: the same loop, under the parent's permissions and budget, with its own history. */
export interface ChildChat extends ChatContext {
  /** Runs one turn, and stops it when `signal` aborts. */
  run(prompt: Prompt, signal: AbortSignal): Promise<TurnResult>;
  close(): Promise<void>;
}

export interface ChildPlan {
  /** Names the child in its events: the id of the call that starts it, where one does. */
  id: string;
  label: string;
  /** What its requests are called in the parent's log. */
  purpose: string;
  /** Closed with the child, unless it is the parent's own endpoint. */
  choice: Choice;
  readOnly?: boolean;
  /** It is given no instruction files and no skills. */
  isIndependent?: boolean;
  /** For a child that works in another folder. */
  configuration?: Configuration;
  /** The parent's turn, which then covers what the child changes. Absent where the child has a folder of its own. */
  journal?: Journal;
  /** The names of the tools on offer. Absent means all. */
  tools?: readonly string[];
  /** For the system prompt, by heading. */
  sections?: Record<string, string>;
  watchers?: readonly Watcher[];
  /** Hears the child's events, as the parent's clients do. */
  observe?(event: TurnEvent): void;
}
