import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Figure, inNewHome, median, PROGRAM, ratioFigure, runNode, runTask, timeOf } from './harness.ts';

const ROUNDS = 21;
const MAX_FIRST_REQUEST_BYTES = 16_000;
const HELLO = [{ text: 'Hello.' }];

/** The least that any agent on Node must do. */
const BARE_REQUEST = `const url = process.argv[process.argv.indexOf('--llm-url') + 1];
const body = { model: 'scripted', stream: true, messages: [{ role: 'user', content: 'Say hello.' }] };
const options = { method: 'POST', headers: { 'content-type': 'application/json' } };
require('node:http').request(url + '/v1/chat/completions', options, (reply) => reply.resume()).end(JSON.stringify(body));`;

async function timeStart(program: string): Promise<number> {
  const { requests, startedAt } = await runTask(HELLO, { program });

  return (requests[0]?.receivedAt ?? Number.NaN) - startedAt;
}

/** The program as another version of Node sees it. */
function copyWithoutBytecode(folder: string): string {
  cpSync(dirname(PROGRAM), join(folder, 'dist'), {
    recursive: true,
    filter: (path) => !path.endsWith('.bin'),
  });
  symlinkSync(join(PROGRAM, '../../node_modules'), join(folder, 'node_modules'));

  return join(folder, 'dist', basename(PROGRAM));
}

/** The sides take turns, so that a busy machine slows them all. */
export function measureStartUp(): Promise<Figure[]> {
  return inNewHome(async (folder) => {
    const bare = join(folder, 'request.cjs');
    const uncompiled = copyWithoutBytecode(folder);
    const rounds: Record<'floor' | 'built' | 'uncompiled' | 'bare', number>[] = [];

    writeFileSync(bare, BARE_REQUEST);

    while (rounds.length < ROUNDS) {
      rounds.push({
        floor: await timeOf(() => runNode(['-e', '0'])),
        built: await timeStart(PROGRAM),
        uncompiled: await timeStart(uncompiled),
        bare: await timeStart(bare),
      });
    }

    const typical = (side: keyof (typeof rounds)[number]): number =>
      median(rounds.map((round) => round[side]));
    const floor: [string, number] = ['`node -e 0`', typical('floor')];

    return [
      ratioFigure('Start to first model request, headless', typical('built'), floor, 3),
      ratioFigure('The same, on another Node than the one that built it', typical('uncompiled'), floor),
      ratioFigure('The same, for a script that only sends a request', typical('bare'), floor),
    ];
  });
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
