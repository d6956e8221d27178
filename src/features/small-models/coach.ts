/** Sees a small model through one request for a change, until that change is saved. */
import { notice, type Turn } from '../../agent/turn.ts';
import { type AssistantMessage, callsOf, textOf } from '../../protocol/messages.ts';
import { type ShownFile, showFiles } from './first-look.ts';
import { codeBlocksIn, withPrintedCalls } from './printed-calls.ts';
import { askForWhole, printableAmong, withPrintedFile } from './whole-file.ts';

const MAX_REMINDERS = 2;
/** Code is then a fair answer. */
const ASKS_FOR_WORDS =
  /[?？]\s*$|^\W*(please )?(what|why|how|where|which|explain|describe|show|tell|suggest|review)\b|\b(not|don't|without) (edit|chang|modify|touch)\w* any(thing| files?)\b(?! else)|설명|알려|보여/i;

const REMINDER =
  'No file has changed: code in a reply is not saved. Call write_file now, with the whole new content of the file.';

export class Coach {
  private reminders = 0;
  /** The whole file is asked for at most once. */
  private printing: 'unused' | 'due' | 'asked' | 'over' = 'unused';

  constructor(
    /** Sub-agents' turns pass through the same watchers. */
    private readonly chat: Turn['chat'],
    private readonly file: ShownFile | undefined,
  ) {}

  beforeStep(turn: Turn): void {
    if (this.file && this.printing === 'due' && turn.chat === this.chat) {
      this.printing = 'asked';
      askForWhole(turn, this.file);
    }
  }

  /** While it has tools, a small model makes its failed call again, whatever it is told. */
  awaitsFile(turn: Turn): boolean {
    return this.printing === 'asked' && turn.chat === this.chat;
  }

  async reviseReply(turn: Turn, reply: AssistantMessage): Promise<AssistantMessage> {
    const wasAsked = this.awaitsFile(turn);
    const revised = withPrintedCalls(turn, reply);

    if (wasAsked) {
      this.printing = 'over';
    }

    if (callsOf(revised).length > 0) {
      return revised;
    }

    if (this.file && wasAsked) {
      return withPrintedFile(turn, this.file, reply);
    }

    // Ollama drops a call that is not valid JSON, and sends an empty reply.
    if (reply.stop === 'end' && textOf(reply).trim() === '' && !(await turn.journal.hasChangedFiles())) {
      this.planPrinting();
    }

    return reply;
  }

  /** True when the model was sent back. */
  async beforeEnd(turn: Turn, reply: AssistantMessage): Promise<boolean> {
    if (codeBlocksIn(reply).length === 0 || (await turn.journal.hasChangedFiles())) {
      return false;
    }

    if (this.reminders === MAX_REMINDERS) {
      turn.emit(notice('warning', turn.say('The model printed code, but changed no file.')));

      return false;
    }

    this.reminders += 1;

    if (!this.planPrinting()) {
      turn.chat.addNote(REMINDER);
    }

    return true;
  }

  private planPrinting(): boolean {
    if (this.file && this.printing === 'unused') {
      this.printing = 'due';
    }

    return this.printing === 'due';
  }
}

/** Shows the files that the request names. Undefined when it asks for no change. */
export async function startCoach(turn: Turn, request: string): Promise<Coach | undefined> {
  const shown = await showFiles(turn, request);

  return ASKS_FOR_WORDS.test(request) ? undefined : new Coach(turn.chat, printableAmong(shown));
}
