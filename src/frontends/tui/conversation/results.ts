/** A call's result is written for the model. This is what a person is shown of it. */
import type { Say } from '../../../i18n/language.ts';
import { type CallDisplay, type ToolMessage, textOf } from '../../../protocol/messages.ts';
import { isAboutJob, withoutJobIds } from '../display/call-words.ts';
import { outputLines } from '../display/layout.ts';

/** The bracketed sentences that end the result of a command that failed or goes on. */
const ADVICE_TO_MODEL = /^\[[A-Z].*\.\]$/;
const STILL_RUNNING = /^Still running\. sessionId: \S+$/;
const PAGE = 'Page: ';
const PAGE_ERRORS = 'New errors:';

export interface Outcome {
  /** How a command ended, why a call failed, or else how much it returned. */
  summary: string;
  /** What the summary leaves out. */
  lines: string[];
  /** The lines are a command's, and so worth showing unasked. */
  isOutput: boolean;
  isRunning: boolean;
}

function pageSummary(lines: string[]): string {
  const page = lines.find((line) => line.startsWith(PAGE))?.slice(PAGE.length) ?? lines[0] ?? '';
  const errors = lines.indexOf(PAGE_ERRORS);

  return errors < 0 ? page : `${PAGE_ERRORS} ${lines[errors + 1] ?? ''} · ${page}`;
}

export function outcomeOf(result: ToolMessage, display: CallDisplay, say: Say): Outcome {
  const all = outputLines(textOf(result));
  const [first = '', ...lines] = all;
  const isOutput = display.command !== undefined || isAboutJob(display);
  const isRunning = isOutput && STILL_RUNNING.test(first);
  const facts = { isOutput, isRunning };

  if (isRunning) {
    const end = lines.findLastIndex((line) => !ADVICE_TO_MODEL.test(line)) + 1;

    return { summary: say('Still running'), lines: lines.slice(0, end), ...facts };
  }

  if (result.isError) {
    return {
      summary: isAboutJob(display) ? withoutJobIds(first) : first,
      lines: ADVICE_TO_MODEL.test(lines.at(-1) ?? '') ? lines.slice(0, -1) : lines,
      ...facts,
    };
  }

  if (isOutput || lines.length === 0) {
    return { summary: first, lines, ...facts };
  }

  const summary = display.title === 'Browser' ? pageSummary(all) : say('{0} lines', all.length);

  return { summary, lines: all, ...facts };
}
