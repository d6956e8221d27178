import { type Figure, median, ratioFigure, runNode, runTask } from './harness.ts';

const ROUNDS = 21;
const MAX_FIRST_REQUEST_BYTES = 16_000;
const HELLO = [{ text: 'Hello.' }];

/** The two sides take turns, so that a busy machine slows both. */
export async function measureStartUp(): Promise<Figure[]> {
  const floors: number[] = [];
  const starts: number[] = [];

  for (let round = 0; round < ROUNDS; round += 1) {
    const before = performance.now();

    await runNode(['-e', '0']);
    floors.push(performance.now() - before);

    const { requests, startedAt } = await runTask(HELLO);

    starts.push((requests[0]?.receivedAt ?? Number.NaN) - startedAt);
  }

  return [
    ratioFigure('Start to first model request, headless', median(starts), ['`node -e 0`', median(floors)], 3),
  ];
}

export async function measureFirstRequest(): Promise<Figure[]> {
  const sizes: number[] = [];

  for (const provider of ['llm-server', 'claude', 'openai', 'gemini', 'ollama']) {
    const { requests } = await runTask(HELLO, { flags: ['--provider', provider] });

    sizes.push(Buffer.byteLength(requests[0]?.raw ?? ''));
  }

  const largest = Math.max(...sizes);

  return [
    {
      name: 'First request, all default tools, largest wire format',
      measured: `${(largest / 1000).toFixed(1)} KB`,
      floor: '–',
      goal: '≤ 16 KB',
      met: largest <= MAX_FIRST_REQUEST_BYTES,
    },
  ];
}
