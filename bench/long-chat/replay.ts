/** Plays a chat's steps through the real engine, against a scripted server that bills them, on the chat's own clock. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mock } from 'node:test';
import type { MessageCreateParams } from '@anthropic-ai/sdk/resources/messages';
import { createBanana } from '../../src/features/index.ts';
import { writeAtomically } from '../../src/platform/files.ts';
import type { HostTool } from '../../src/protocol/client/options.ts';
import {
  type RecordedRequest,
  type Reply,
  startModelServer,
} from '../../tests/support/model-server/index.ts';
import { CHARACTERS_PER_TOKEN, PromptCache } from './prompt-cache.ts';
import type { Step } from './steps.ts';

/** Words that never repeat, since a reply or a call that does is stopped as a loop. */
function filler(step: number, characters: number): string {
  const words = Array.from({ length: characters / 4 + 1 }, (_, index) => `${step.toString(36)}w${index} `);

  return words.join('').slice(0, Math.max(1, characters));
}

/** What the chat had cost after each step, in dollars. `settings` go into the user's `config.json`. */
async function replay(steps: Step[], model: string, settings: object = {}): Promise<number[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'banana-bench-')));
  const project = join(home, 'project');
  const cache = new PromptCache();
  const costs: number[] = [];
  let next = 0;

  function answer({ body }: RecordedRequest): Reply {
    const index = next++;
    const { reply = 0, call } = steps[index] ?? {};
    const output = Math.ceil((reply + (call?.arguments ?? 0)) / CHARACTERS_PER_TOKEN);

    server.requests.length = 0;

    return {
      text: filler(index, reply),
      calls:
        call && next < steps.length ? [{ name: 'work', args: { s: filler(index, call.arguments) } }] : [],
      usage: { ...cache.bill(body as unknown as MessageCreateParams, Date.now()), output },
    };
  }

  const waitForNextStep = (): void => mock.timers.tick((steps[next]?.seconds ?? 0) * 1000);
  const work: HostTool = {
    name: 'work',
    description: 'Stands for any tool.',
    parameters: { type: 'object', properties: { s: { type: 'string' } } },
    async run(): Promise<string> {
      const typed = steps[next]?.user;

      waitForNextStep();

      if (typed) {
        void client.steer(chatId, filler(next, typed));
      }

      return filler(next, steps[next - 1]?.call?.result ?? 0);
    },
  };
  const server = await startModelServer(answer, { models: [model] });

  mkdirSync(project);
  mkdirSync(join(home, '.config', 'banana-code'), { recursive: true });
  await writeAtomically(
    join(home, '.config', 'banana-code', 'config.json'),
    JSON.stringify({ maxSteps: steps.length + 1, ...settings }),
  );
  mock.timers.enable({ apis: ['Date'], now: Date.UTC(2026, 0, 1, 6) });

  const client = createBanana({
    host: { env: { PATH: process.env.PATH, HOME: home }, cwd: project, home },
    interactive: false,
    yolo: true,
    choice: { provider: 'claude', baseUrl: server.url, apiKey: 'sk-scripted-key', model },
    hostTools: () => [work],
  });
  let chatId = '';

  try {
    client.subscribe((event) => {
      if (event.type === 'usage') {
        costs[next - 1] = event.spending.cost;
      }
    });
    await client.start();
    chatId = (await client.openChat({})).status.id;

    while (next < steps.length) {
      waitForNextStep();

      const result = await client.send(chatId, filler(next, steps[next]?.user ?? 0));

      if (result.outcome !== 'done') {
        throw new Error(`The replay stopped at step ${next}: ${JSON.stringify(result)}`);
      }
    }

    return costs;
  } finally {
    mock.timers.reset();
    await client.close();
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}

export interface Comparison {
  /** In dollars. */
  kept: number;
  blanked: number;
  /** The highest ratio of the two, had the chat ended after any of its steps. */
  worst: number;
}

export async function compare(steps: Step[], model: string, settings: object = {}): Promise<Comparison> {
  const kept = await replay(steps, model, { ...settings, autoCompact: false });
  const blanked = await replay(steps, model, settings);

  return {
    kept: kept.at(-1) ?? 0,
    blanked: blanked.at(-1) ?? 0,
    worst: Math.max(...blanked.map((cost, step) => cost / (kept[step] ?? cost))),
  };
}
