import { concealKeys } from './concealment.ts';

/** More than any token or private key. A longer line must not hold the output up. */
const MAX_HELD_CHARACTERS = 16_000;
/** A line that stays unfinished for this long is a prompt or a row of dots, not half of a secret. */
const PAUSE_MS = 1000;
const OPEN_KEY = /^.*-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?![\s\S]*-----END .*\n)/m;

export interface HiddenStream {
  add(text: string): void;
  end(): void;
}

/** Passes live output on without its secrets. It goes by whole lines, since a secret may come in two pieces. */
export function hiddenStream(keys: () => readonly string[], send: (text: string) => void): HiddenStream {
  let held = '';
  let timer: NodeJS.Timeout | undefined;

  function release(length: number): void {
    const text = held.slice(0, length);

    held = held.slice(length);
    clearTimeout(timer);
    timer = undefined;

    if (text !== '') {
      send(concealKeys(text, keys()));
    }
  }

  const end = (): void => release(held.length);

  return {
    add(text): void {
      held += text;

      const whole = OPEN_KEY.exec(held)?.index ?? held.lastIndexOf('\n') + 1;

      if (held.length - whole > MAX_HELD_CHARACTERS) {
        end();
      } else if (whole > 0) {
        release(whole);
      }

      timer ??= held === '' ? undefined : setTimeout(end, PAUSE_MS);
    },
    end,
  };
}
