import { useEffect, useState } from 'preact/hooks';
import { type Sending, useSending } from '../sending.ts';

/** A tap that was meant for the last question must not land on the one that takes its place. */
const SETTLING_MS = 600;

/** A question leaves the screen while the connection is down. What was typed for it is there when it is back. */
let typed = { questionId: '', text: '' };

export function useAnswering(): Sending & { isDisabled: boolean } {
  const sending = useSending();
  const [isSettled, setSettled] = useState(false);

  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLING_MS, true);

    return (): void => clearTimeout(timer);
  }, []);

  return { ...sending, isDisabled: sending.isSending || !isSettled };
}

export function useTyped(questionId: string, initial?: string): [string | undefined, (text: string) => void] {
  const [text, setText] = useState(typed.questionId === questionId ? typed.text : initial);

  function type(next: string): void {
    typed = { questionId, text: next };
    setText(next);
  }

  return [text, type];
}
