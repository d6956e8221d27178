import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  label: string;
  value: string;
  onChange(text: string): void;
  takesFocus?: boolean;
}

/** It grows with its text. */
export function TextBox({ label, value, onChange, takesFocus }: Props): JSX.Element {
  const element = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    const box = element.current as HTMLTextAreaElement;

    box.style.height = 'auto';
    box.style.height = `${box.scrollHeight}px`;
  }, [value]);

  useLayoutEffect(() => void (takesFocus && element.current?.focus()), []);

  return (
    <textarea
      ref={element}
      rows={1}
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}
