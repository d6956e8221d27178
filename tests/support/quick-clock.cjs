// Loaded into the program with --require. A limit of half a minute passes ten times as fast.
const { setTimeout: realTimeout } = globalThis;

globalThis.setTimeout = Object.assign(
  (work, delay, ...rest) => realTimeout(work, delay === 30_000 ? delay / 10 : delay, ...rest),
  realTimeout,
);
