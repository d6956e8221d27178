/** `banana undo`: a preview on stdout, and its questions on the terminal. */

import { createInterface } from 'node:readline';
import type { UndoResult } from '../../protocol/chat.ts';
import type { Answer, Question } from '../../protocol/questions.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { print, printDiagnostic } from '../headless.ts';

type Undo = (answer: (question: Question) => Promise<Answer>) => Promise<UndoResult>;

/** Undefined on Ctrl-C or Ctrl-D. */
function readLine(prompt: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });

  return new Promise((resolve) => {
    terminal.on('close', () => resolve(undefined));
    terminal.question(prompt, (line) => {
      resolve(line.trim());
      terminal.close();
    });
  });
}

function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY;
}

async function answer(question: Question, yes: boolean): Promise<Answer> {
  if (question.kind === 'select') {
    const { title, details = [], options } = question;

    // The first option is the one that loses nothing.
    if (yes || !hasTerminal()) {
      return options[0]?.value ?? null;
    }

    print(
      [title, details, ...options.map(({ label }, index) => `  ${index + 1}. ${label}`)].flat().join('\n'),
    );

    const line = await readLine('Number [1]: ');

    return line === undefined ? null : (options[Number(line || 1) - 1]?.value ?? null);
  }

  if (question.kind !== 'confirm') {
    return null;
  }

  print(`${question.title}\n${question.details ?? ''}`);

  if (yes) {
    return true;
  }

  if (!hasTerminal()) {
    printDiagnostic('There is no terminal to confirm on. Add --yes to go ahead.');

    return false;
  }

  return /^y(es)?$/i.test((await readLine('Go ahead? [y/N] ')) ?? '');
}

export async function runUndo(undo: Undo, { yes = false }: { yes?: boolean }): Promise<number> {
  // A reader that leaves early, like `head`, must not stop the writing halfway.
  process.stdout.on('error', () => {});

  const { outcome, text } = await undo((question) => answer(question, yes));

  print(text);

  return outcome === 'done' ? EXIT_CODES.done : outcome === 'failed' ? EXIT_CODES.failure : EXIT_CODES.usage;
}
