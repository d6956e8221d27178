import type { JSX } from 'preact';

const PATHS = {
  back: 'M15 5l-7 7 7 7',
  add: 'M12 5v14M5 12h14',
  done: 'M4 13l5 5L20 7',
  failed: 'M6 6l12 12M18 6L6 18',
  started: 'M12 3a9 9 0 100 18 9 9 0 000-18zM12 8v4l3 2',
};

export function Icon({ name, label }: { name: keyof typeof PATHS; label: string }): JSX.Element {
  return (
    <svg viewBox="0 0 24 24" role="img" aria-label={label}>
      <path d={PATHS[name]} />
    </svg>
  );
}
