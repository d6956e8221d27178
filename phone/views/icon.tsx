import type { JSX } from 'preact';

const PATHS = {
  back: 'M15 5l-7 7 7 7',
  add: 'M12 5v14M5 12h14',
  done: 'M4 13l5 5L20 7',
  failed: 'M6 6l12 12M18 6L6 18',
  denied: 'M12 3a9 9 0 100 18 9 9 0 000-18zM5.6 5.6l12.8 12.8',
  send: 'M12 19V5M6 11l6-6 6 6',
  down: 'M12 5v14M6 13l6 6 6-6',
  photo:
    'M5 4h14a2 2 0 012 2v12a2 2 0 01-2 2H5a2 2 0 01-2-2V6a2 2 0 012-2zM3 17l5-5 4 4 3-3 6 5M15.5 8.5h.01',
  folder: 'M3 7a2 2 0 012-2h4l2 3h8a2 2 0 012 2v7a2 2 0 01-2 2H5a2 2 0 01-2-2z',
  running: 'M12 3a9 9 0 109 9',
  waiting: 'M12 3a9 9 0 100 18 9 9 0 000-18zM12 8v4l3 2',
};

/** One with no label is only decoration. */
export function Icon({ name, label }: { name: keyof typeof PATHS; label?: string }): JSX.Element {
  return (
    <svg viewBox="0 0 24 24" class={name} role="img" aria-label={label} aria-hidden={!label}>
      <path d={PATHS[name]} />
    </svg>
  );
}
