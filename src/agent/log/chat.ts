import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { ChatSettings, Compaction, LogEntry, UsageEntry } from '../../protocol/log.ts';
import { type Message, type ToolMessage, type ToolSpec, versionsIn } from '../../protocol/messages.ts';
import { addSpending, NOTHING_SPENT } from '../../protocol/spending.ts';
import { promptTokens } from '../../providers/prices.ts';
import { Gauge } from './gauge.ts';
import { errorResult, History, noteOf } from './history.ts';
import { type LogFile, readEntries } from './log-file.ts';

const NEVER_RAN = 'Not run: the session ended before this call started.';
const CUT_SHORT =
  'The session ended while this call was running. It may have done all, some or none of its work: check before you repeat it.';

/** A chat's log, and the state derived from it. Only `append` and `apply` change that state. */
export class Chat {
  history = new History();
  readonly gauge = new Gauge();
  /** Kept through a compaction: a patch must still notice what changed since the model's read. */
  readonly seenFiles = new Map<string, string>();
  /** The results so far of the latest reply's calls, which the model has yet to be sent. */
  latestResults: ToolMessage[] = [];
  spending = NOTHING_SPENT;
  /** The last request for a reply in the conversation, of those whose usage is known. */
  lastReplyUsage: UsageEntry | undefined;
  /** What has changed the start of the request since then. */
  prefixChange: 'tools' | 'rewind' | 'blanking' | 'compaction' | 'compaction_undone' | undefined;
  /** The user took the latest compaction back, so the next one waits until there is no other way. */
  wantsFullContext = false;
  /** Oldest first, each with the number of its turn. */
  checkpoints: { id: string; turn: number }[] = [];
  title: string | undefined;
  settings: ChatSettings | undefined;
  prefix: { system: string; tools: ToolSpec[] } | undefined;
  situation: Record<string, string> = {};

  /** What servers have said of their models' windows. It is not logged, since a server may restart with another. */
  readonly windows = new Map<string, number>();

  /** The images that a provider has refused, by `imageKey`. */
  readonly refusedImages = new Set<string>();

  private readonly startedCalls = new Set<string>();

  constructor(
    readonly id: string,
    readonly file: LogFile,
  ) {}

  /** The size of the next request: the provider's last count, and an estimate of the rest. */
  get tokens(): number {
    return this.gauge.tokens(this.history.size);
  }

  append(entry: LogEntry): void {
    const goesBack = entry.type === 'rewind' || entry.type === 'compaction_undone';

    if (goesBack) {
      this.history = this.wholeHistory();
    }

    this.file.append(entry);
    this.apply(entry);

    if (entry.type === 'compaction' || this.history.transcript) {
      this.history.release();
    }
  }

  addMessage(message: Message): void {
    this.append({ type: 'message', message });
  }

  /** Tells the model something in the program's own voice. */
  addNote(text: string): void {
    this.addMessage(noteOf(text));
  }

  /** The whole conversation, with what compaction took out of it. It may read the log, so not for every step. */
  readTranscript(): Message[] {
    return [...(this.wholeHistory().transcript ?? [])];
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
        this.prefixChange =
          entry.reason === 'tools' && this.prefixChange !== 'blanking' ? 'tools' : this.prefixChange;
        this.gauge.setPrefix(entry.system, entry.tools);
        this.gauge.dropCount();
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
      case 'compaction':
        this.applyCompaction(entry);
        break;
      case 'compaction_undone':
        this.history.undoCompaction();
        this.startAfresh(entry.type);
        break;
      case 'images_refused':
        for (const image of entry.images) {
          this.refusedImages.add(image);
        }
        break;
      case 'usage':
        this.applyUsage(entry);
        break;
    }

    return true;
  }

  private wholeHistory(): History {
    if (this.history.transcript) {
      return this.history;
    }

    try {
      const whole = new Chat(this.id, this.file);

      for (const entry of readEntries(this.file.path)) {
        whole.apply(entry);
      }

      return whole.history;
    } catch (error) {
      throw new BananaError('storage', `Cannot read the chat from ${this.file.path}: ${messageOf(error)}.`);
    }
  }

  private applyCompaction(compaction: Compaction): void {
    this.history.compact(compaction);

    if (compaction.forCost) {
      this.prefixChange = 'blanking';
    } else {
      this.startAfresh('compaction');
    }
  }

  /** The cache is lost anyway, so the next prefix may state all that notes had changed. */
  private startAfresh(cause: 'compaction' | 'compaction_undone'): void {
    this.prefix = undefined;
    this.prefixChange = cause;
    this.wantsFullContext = cause === 'compaction_undone';
    this.gauge.dropCount();
  }

  /** The model no longer knows what it read or was told in the turns that go. Their changes stay undoable. */
  private rewind(turn: number): void {
    this.history.rewind(turn);
    this.prefixChange ??= 'rewind';
    this.gauge.dropCount();
    this.situation = {};
    this.checkpoints = this.checkpoints.map((kept) => ({ ...kept, turn: Math.min(kept.turn, turn - 1) }));
    this.seenFiles.clear();

    for (const message of this.history.transcript ?? []) {
      this.noteSeenFiles(message);
    }
  }

  private noteSeenFiles(message: Message): void {
    for (const { path, hash } of versionsIn(message)) {
      this.seenFiles.set(path, hash);
    }
  }

  private applyUsage(entry: UsageEntry): void {
    this.spending = addSpending(this.spending, entry);

    if (entry.purpose === 'chat' && promptTokens(entry.usage) > 0) {
      this.lastReplyUsage = entry;
      this.gauge.takeCount(entry.usage, this.history.size);
      this.prefixChange = undefined;
    }
  }

  private applyMessage(message: Message): boolean {
    if (!this.history.add(message)) {
      return false;
    }

    this.gauge.noteMessage(message, this.history.size);

    if (message.role === 'tool') {
      this.latestResults.push(message);
    } else {
      this.latestResults = [];
      this.startedCalls.clear();
    }

    this.noteSeenFiles(message);

    return true;
  }
}
