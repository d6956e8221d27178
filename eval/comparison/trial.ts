/** One run of an agent on one task, on terms that are the same for every agent. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { BananaError } from '../../src/protocol/errors.ts';
import { addSpending, NOTHING_SPENT, type Spending } from '../../src/protocol/spending.ts';
import { createRepository, grade } from '../repository.ts';
import type { Task } from '../tasks.ts';
import type { Setup, Trial } from '../trial.ts';
import type { Agent } from './agents.ts';
import { GATE_SOCKET, runConfined } from './confinement.ts';
import { type Exchange, OUT_OF_REQUESTS, openGate, type Terms } from './gate.ts';

function spendingOf(exchanges: Exchange[]): Spending {
  return exchanges.reduce((total, { usage }) => {
    const counts = { input: usage?.prompt_tokens ?? 0, output: usage?.completion_tokens ?? 0 };

    return addSpending(total, { usage: { ...NOTHING_SPENT.usage, ...counts }, cost: null, savings: null });
  }, NOTHING_SPENT);
}

export async function runEqualTrial(task: Task, agent: Agent, terms: Terms, setup: Setup): Promise<Trial> {
  const { directory } = setup;
  const workspace = join(directory, 'project');

  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  createRepository(task, workspace);

  const launch = agent(task.prompt, terms, join(directory, 'home'));
  const gate = await openGate(terms, join(directory, GATE_SOCKET));
  const timeout = AbortSignal.timeout(setup.taskLimitMs);
  const stop = AbortSignal.any([setup.signal, gate.signal, timeout]);
  const startedAt = Date.now();
  const { code, stdout, stderr } = await runConfined(launch, directory, stop).finally(gate.close);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const {
    exchanges,
    signal: { reason },
  } = gate;

  if (exchanges.length === 0 && !stop.aborted) {
    throw new BananaError('config', `The agent ended before its first request.\n${stderr.trim()}`);
  }

  const error = reason instanceof Error ? `The server failed: ${reason.message}` : exchanges[0]?.refusal;
  const endings: [string, boolean][] = [
    ['cut_short', setup.signal.aborted],
    ['unavailable', error !== undefined],
    [OUT_OF_REQUESTS, reason === OUT_OF_REQUESTS],
    ['timeout', timeout.aborted],
    ['done', code === 0],
  ];
  const ended = endings.find(([, applies]) => applies)?.[0] ?? 'gave_up';
  const verdict = ['cut_short', 'unavailable'].includes(ended) ? undefined : grade(task, workspace);

  return {
    result: {
      task: task.name,
      mode: 'plain',
      solved: verdict?.solved ?? null,
      ended,
      error,
      steps: exchanges.length,
      seconds,
      spending: spendingOf(exchanges),
    },
    events: stdout + stderr,
    exchanges,
    testOutput: verdict?.output,
  };
}
