/**
 * Works out how much of a file the model has before it, from the conversation that it is sent. So a page, a
 * mention, a command's output and the model's own writes all count, and what a rewind or a compaction took
 * away does not.
 */
import { basename } from 'node:path';
import { realPathFrom } from '../../../permissions/shell/globs.ts';
import { LINE_CUT } from '../../../platform/cut.ts';
import { normalisedName } from '../../../platform/paths.ts';
import {
  argumentsOf,
  callsOf,
  type Message,
  stringsIn,
  type ToolMessage,
  textOf,
  versionsIn,
} from '../../../protocol/messages.ts';
import { concealKeys, standInWithin } from '../../secrets/concealment.ts';
import type { TextChange } from '../../tool.ts';
import type { Turn } from '../../turn.ts';
import { shellWrites } from './shell-writes.ts';

/** A shorter text can turn up by chance, so it counts only beside the file's name. */
const MIN_DISTINCT_CHARACTERS = 80;
/** As `read_file`, `cat -n` and `grep -n` number a line. */
const NUMBERED = /^\s*(\d+)[\t:-](.*)$/s;
/** The note in the middle of output that was too long. */
const LEFT_OUT = /^\[.*left out/m;
const PLAIN_CAT = /^\s*cat\s+(?:"([^"$]+)"|'([^']+)'|([^\s;&|<>*$-][^\s;&|<>*$]*))\s*$/;

/** A line without the spacing that a terminal or a line ending changes. */
export function keyOf(line: string): string {
  return line.trim().replace(/\s+/g, ' ');
}

function keysOf(text: string): string {
  return `\n${text.split('\n').map(keyOf).filter(Boolean).join('\n')}\n`;
}

export class SeenLines {
  /** The latest whole version that the model met is not the one on disk. */
  isOutdated: boolean;
  /** A line was shown with a stand-in for a secret. */
  hasStandIn = false;

  /** For each line, the numbers that it was shown with. A showing with no number has a negative one. */
  private readonly places = new Map<string, Set<number>>();
  /** The starts of the lines that were shown cut. */
  private readonly starts = new Set<string>();
  private unnumbered = 0;
  private readonly name: string;
  /** The file as a result would show it. */
  private readonly shown: string;

  constructor(
    private readonly turn: Turn,
    private readonly file: TextChange & { before: string },
  ) {
    const { chat } = turn;
    const calls = new Map<string, Record<string, unknown>>();

    this.name = normalisedName(basename(file.path));
    this.shown = keysOf(concealKeys(file.before, turn.keys));
    this.isOutdated = (chat.seenFiles.get(file.path) ?? file.hash) !== file.hash;
    this.takeText(chat.prefix?.system ?? '', false);

    // The model wrote this reply before any of its results, so of those only its own writes count.
    for (const message of new Set([...chat.history.messages, ...chat.latestResults])) {
      if (message.role === 'assistant') {
        for (const call of callsOf(message)) {
          calls.set(call.id, argumentsOf(call) ?? {});
        }
      } else if (message.role === 'user') {
        this.takeShown(message, textOf(message));
      } else {
        this.takeResult(message, calls.get(message.callId) ?? {}, !chat.latestResults.includes(message));
      }
    }
  }

  hasStartOf(key: string): boolean {
    return [...this.starts].some((start) => key.startsWith(start));
  }

  /** The numbers of the lines that were not seen. A line that the file repeats must be seen as many times. */
  unseenAmong(lines: string[]): number[] {
    const left = new Map([...this.places].map(([key, places]) => [key, new Set(places)]));

    return lines
      .map((line, index) => ({ key: keyOf(line), number: index + 1 }))
      .filter(({ key, number }) => key !== '' && !left.get(key)?.delete(number))
      .filter(({ key }) => {
        const [elsewhere] = left.get(key) ?? [];

        return elsewhere === undefined || !left.get(key)?.delete(elsewhere);
      })
      .map(({ number }) => number);
  }

  private takeResult(result: ToolMessage, args: Record<string, unknown>, isSent: boolean): void {
    const { display } = result;
    const seen = versionsIn(result).find(({ path }) => path === this.file.path);
    const command = display?.command;
    const cwd = realPathFrom(this.turn.workspace.root, typeof args.cwd === 'string' ? args.cwd : '.');

    if (seen && display?.diff !== undefined) {
      this.takeOwnChange(stringsIn(args), display.diff);
      this.isOutdated = seen.hash !== this.file.hash;
    }

    if (isSent) {
      this.takeShown(result, textOf(result), stringsIn(args).join('\n'));
    }

    if (command !== undefined && this.isNamedIn(command)) {
      const catted = PLAIN_CAT.exec(command)?.slice(1).find(Boolean);

      // The first line of the result is the exit code, unless it has been blanked.
      const isPrinted = isSent && textOf(result).startsWith('Exit code 0');

      if (isPrinted && catted && !result.isError && realPathFrom(cwd, catted) === this.file.path) {
        const printed = textOf(result).replace(/^.*/, '');

        this.isOutdated = !LEFT_OUT.test(printed) && keysOf(printed) !== this.shown;
      }

      this.takeShellWrites(command, cwd, result.isError);
    }
  }

  private takeShown(message: Exclude<Message, { role: 'assistant' }>, text: string, cause = text): void {
    const version = [message.seen ?? []].flat().findLast(({ path }) => path === this.file.path);

    if (version) {
      this.addLines(text);
      this.isOutdated = version.hash !== this.file.hash;
    } else if (message.role === 'user' || versionsIn(message).length === 0) {
      this.takeText(text, this.isNamedIn(cause));
    }
  }

  private takeText(text: string, isAboutFile: boolean): void {
    const mayHoldFile = isAboutFile || this.shown.length >= MIN_DISTINCT_CHARACTERS;
    const holdsFile = mayHoldFile && keysOf(text).includes(this.shown);

    if (isAboutFile || holdsFile) {
      this.addLines(text);
    }

    this.isOutdated &&= !holdsFile;
  }

  /** A patch may quote only part of a line. The line that results is known if the one that it replaced was. */
  private takeOwnChange(sent: string[], diff: string): void {
    const lines = diff.split('\n').slice(2);
    const withSign = (sign: string): string[] =>
      lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));

    this.addLines(sent.join('\n'));

    if (withSign('-').every((line) => keyOf(line) === '' || this.places.has(keyOf(line)))) {
      this.addLines(withSign('+').join('\n'));
    }
  }

  private takeShellWrites(command: string, cwd: string | undefined, hasFailed: boolean): void {
    const onDisk = keysOf(this.file.before);

    for (const { path, text, appends } of shellWrites(command, { cwd, home: this.turn.workspace.home })) {
      const isOnDisk = appends ? onDisk.endsWith(keysOf(text)) : onDisk === keysOf(text);

      if (path === this.file.path && (isOnDisk || !hasFailed)) {
        this.addLines(text);
        this.isOutdated = !isOnDisk;
      }
    }
  }

  private isNamedIn(text: string): boolean {
    return normalisedName(text).includes(this.name);
  }

  private addLines(text: string): void {
    this.hasStandIn ||= standInWithin(text) !== undefined;

    for (const line of text.split('\n')) {
      const [, number, rest = ''] = NUMBERED.exec(line) ?? [];

      this.add(line);

      if (number) {
        this.add(rest, Number(number));
      } else if (line.startsWith('+')) {
        // A diff, such as that of a formatter which a hook ran.
        this.add(line.slice(1));
      }
    }
  }

  private add(line: string, place = --this.unnumbered): void {
    const key = keyOf(line);

    if (key.endsWith(LINE_CUT)) {
      this.starts.add(key.slice(0, -LINE_CUT.length).trim());
    }

    this.places.set(key, (this.places.get(key) ?? new Set<number>()).add(place));
  }
}
