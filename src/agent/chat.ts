import type { ChatSettings, LogEntry, UsageEntry } from '../protocol/log.ts';
import type { Message, ToolSpec } from '../protocol/messages.ts';
import { addSpending, NOTHING_SPENT } from '../protocol/spending.ts';
import { promptTokens } from '../providers/prices.ts';
import { errorResult, History } from './history.ts';
import type { LogFile } from './log-file.ts';

const NEVER_RAN = 'Not run: the session ended before this call started.';
const CUT_SHORT =
  'The session ended while this call was running. It may have done all, some or none of its work: check before you repeat it.';

/** A chat's log, and the state derived from it. Only `append` and `apply` change that state. */
export class Chat {
  readonly history = new History();
  readonly seenFiles = new Map<string, string>();
  spending = NOTHING_SPENT;
  /** The last request for a reply in the conversation, of those whose usage is known. */
  lastReplyUsage: UsageEntry | undefined;
  /** What has changed the start of the request since then. */
  prefixChange: 'tools' | 'rewind' | undefined;
  /** Oldest first, each with the number of its turn. */
  checkpoints: { id: string; turn: number }[] = [];
  title: string | undefined;
  settings: ChatSettings | undefined;
  prefix: { system: string; tools: ToolSpec[] } | undefined;
  situation: Record<string, string> = {};

  private readonly startedCalls = new Set<string>();

  constructor(
    readonly id: string,
    readonly file: LogFile,
  ) {}

  append(entry: LogEntry): void {
    this.file.append(entry);
    this.apply(entry);
  }

  addMessage(message: Message): void {
    this.append({ type: 'message', message });
  }

  /** Tells the model something in the program's own voice. */
  addNote(text: string): void {
    this.addMessage({
      role: 'user',
      note: true,
      content: [{ type: 'text', text: `<note>\n${text}\n</note>` }],
    });
  }

  /** The whole conversation, with what compaction took out of it. It may read the log, so not for every step. */
  readTranscript(): Message[] {
    return [...this.history.messages];
  }

  /** Gives a result to each call that a crash left without one. Nothing runs again. Returns how many. */
  closeUnansweredCalls(): number {
    const calls = this.history.unansweredCalls;

    for (const call of calls) {
      this.addMessage(errorResult(call, this.startedCalls.has(call.id) ? CUT_SHORT : NEVER_RAN));
    }

    return calls.length;
  }

  /** Takes in an entry that is already in the file. Returns false when it had to be left out. */
  apply(entry: LogEntry): boolean {
    switch (entry.type) {
      case 'message':
        return this.applyMessage(entry.message);
      case 'settings':
        this.settings = entry.settings;
        break;
      case 'title':
        this.title = entry.title;
        break;
      case 'prefix':
        this.prefix = { system: entry.system, tools: entry.tools };
        this.prefixChange = entry.reason === 'tools' ? 'tools' : undefined;
        this.history.dropReasoning();
        break;
      case 'situation':
        this.situation = entry.facts;
        break;
      case 'call_start':
        this.startedCalls.add(entry.callId);
        break;
      case 'checkpoint':
        this.checkpoints.push({ id: entry.id, turn: this.history.prompts.length });
        break;
      case 'checkpoint_dropped':
        this.checkpoints = this.checkpoints.filter(({ id }) => id !== entry.id);
        break;
      case 'rewind':
        this.rewind(entry.turn);
        break;
      case 'usage':
        this.applyUsage(entry);
        break;
    }

    return true;
  }

  /** The model no longer knows what it read or was told in the turns that go. Their changes stay undoable. */
  private rewind(turn: number): void {
    this.history.rewind(turn);
    this.prefixChange ??= 'rewind';
    this.situation = {};
    this.checkpoints = this.checkpoints.map((kept) => ({ ...kept, turn: Math.min(kept.turn, turn - 1) }));
    this.seenFiles.clear();

    for (const message of this.history.messages) {
      if (message.role === 'tool' && message.seen) {
        this.seenFiles.set(message.seen.path, message.seen.hash);
      }
    }
  }

  private applyUsage(entry: UsageEntry): void {
    this.spending = addSpending(this.spending, entry);

    if (entry.purpose === 'chat' && promptTokens(entry.usage) > 0) {
      this.lastReplyUsage = entry;
      this.prefixChange = undefined;
    }
  }

  private applyMessage(message: Message): boolean {
    if (!this.history.add(message)) {
      return false;
    }

    if (message.role !== 'tool') {
      this.startedCalls.clear();
    } else if (message.seen) {
      this.seenFiles.set(message.seen.path, message.seen.hash);
    }

    return true;
  }
}
