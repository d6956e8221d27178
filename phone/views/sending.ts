import { useEffect, useState } from 'preact/hooks';
import { explain, say } from '../language.ts';

/** Only the machine's own word ends a request or a turn. Without it, the user may try again after this long. */
const PATIENCE_MS = 5000;

export interface Sending {
  isSending: boolean;
  problem?: string;
  /** `delivery` resolves to whether the machine was there to take the message. */
  send(delivery: Promise<boolean>): Promise<void>;
}

export function useSending(): Sending {
  const [state, setState] = useState<Omit<Sending, 'send'>>({ isSending: false });

  useEffect(() => {
    const problem = say('The computer has not answered yet.');
    const timer = state.isSending
      ? setTimeout(setState, PATIENCE_MS, { isSending: false, problem })
      : undefined;

    return (): void => clearTimeout(timer);
  }, [state]);

  async function send(delivery: Promise<boolean>): Promise<void> {
    setState({ isSending: true });

    try {
      if (!(await delivery)) {
        setState({ isSending: false, problem: say('Not delivered. The computer is offline.') });
      }
    } catch (error) {
      setState({ isSending: false, problem: say('Not delivered. {0}', explain(error)) });
    }
  }

  return { ...state, send };
}

interface Asking {
  isBusy: boolean;
  problem?: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** For work that ends by itself, with a result or an error. A problem is forgotten when `situation` changes. */
export function useAsking(situation?: unknown): Asking {
  const [state, setState] = useState<Omit<Asking, 'run'>>({ isBusy: false });

  useEffect(() => setState((last) => (last.problem ? { isBusy: false } : last)), [situation]);

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ isBusy: true });

    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, problem: explain(error) });
    }
  }

  return { ...state, run };
}
