// Loaded into the program with --require. A limit of half a minute passes in 3 s, and one of half an hour in 1 s.
const { setTimeout: realTimeout } = globalThis;
const SHORTER = { 30000: 3000, 1800000: 1000 };

globalThis.setTimeout = Object.assign(
  (work, delay, ...rest) => realTimeout(work, SHORTER[delay] ?? delay, ...rest),
  realTimeout,
);
