import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors.ts';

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
    const problem = 'The computer has not answered yet.';
    const timer = state.isSending
      ? setTimeout(setState, PATIENCE_MS, { isSending: false, problem })
      : undefined;

    return (): void => clearTimeout(timer);
  }, [state]);

  async function send(delivery: Promise<boolean>): Promise<void> {
    setState({ isSending: true });

    try {
      if (!(await delivery)) {
        setState({ isSending: false, problem: 'Not delivered. The computer is offline.' });
      }
    } catch (error) {
      setState({ isSending: false, problem: `Not delivered. ${messageOf(error)}` });
    }
  }

  return { ...state, send };
}
