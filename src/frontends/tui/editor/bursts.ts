/** Tells an unmarked paste from typing, so that the line breaks in it neither send a draft nor answer a question. */
import type { TuiBase } from '@earendil-works/pi-tui/dist/tui.js';
import { asPaste } from './keyboard.ts';

/** The reads of one paste follow each other more closely than this, and a person's keys do not. */
const QUIET_MS = 30;
/** A read this long may be the first of several. */
const LONG_BURST = 200;
/** Colour codes and form feeds come from copied text, never from a key. */
const TEXT_INPUT = /^(?:[\P{Cc}\t\n\f\r]|\p{Cc}\[[\d;]*m)$/u;

/** A burst as pastes and keys. Its last character is Enter only if no carriage return comes before it. */
function inputsOf(burst: string): string[] {
  const hasEnter = burst.indexOf('\r') === burst.length - 1;
  const text = hasEnter ? burst.slice(0, -1) : burst;
  const isPaste = text.length >= LONG_BURST || (/[^\P{Cc}\t]/u.test(text) && /\S/.test(text));

  return [...(isPaste ? [asPaste(text)] : text), ...(hasEnter ? ['\r'] : [])];
}

/**
 * Holds back the text of each read until it is clear what it was, and hands it to the focused component.
 * `onWords` comes first when it has several letters, as dictation and a short paste do.
 */
export function gatherBursts(screen: TuiBase, onWords: () => void): void {
  let burst = '';
  let isReading = false;
  let timer: NodeJS.Timeout | undefined;

  function deliver(): void {
    const inputs = burst === '' ? [] : inputsOf(burst);

    if (/\S\s*\S/.test(burst)) {
      onWords();
    }

    burst = '';
    clearTimeout(timer);
    timer = undefined;

    for (const input of inputs) {
      screen.getFocusedComponent()?.handleInput?.(input);
    }
  }

  function deliverWhenQuiet(): void {
    const { length } = burst;

    clearTimeout(timer);

    // The immediate lets the event loop read once more, in case it was held up for the whole wait.
    timer = setTimeout(() => {
      setImmediate(() => {
        if (burst.length === length) {
          deliver();
          screen.requestRender();
        }
      });
    }, QUIET_MS);
  }

  function endRead(): void {
    isReading = false;

    if (burst.length >= LONG_BURST || (burst.length > 1 && /[\r\n]/.test(burst))) {
      deliverWhenQuiet();
    } else if (burst !== '') {
      deliver();
      screen.renderNow();
    }
  }

  screen.addInputListener((data) => {
    if (!TEXT_INPUT.test(data)) {
      deliver();

      return undefined;
    }

    // The characters of one read arrive one by one, all before the next tick.
    if (!isReading) {
      isReading = true;
      process.nextTick(endRead);
    }

    burst += data;

    return { consume: true };
  });
}
