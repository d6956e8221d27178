/** Verdicts for a scripted critic, a git tree to patch, and a run with both models. */
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { parseLines, serverFlags } from '../../support/calls.ts';
import { createMachine, PROGRAM } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { ModelServer, Script } from '../../support/model-server/index.ts';

type Machine = ReturnType<typeof createMachine>;

export const DONE = { text: 'Done.' };
export const BANYA = join(dirname(PROGRAM), 'banya.js');
export const SCORES = { correctness: 24, completeness: 23, code_quality: 22, best_practices: 22 };

export function verdict(fields: object = {}) {
  return { text: JSON.stringify({ ok: true, summary: 'Fine.', scores: SCORES, issues: [], ...fields }) };
}

export const PASS = verdict();
export const REVISE = verdict({
  ok: false,
  summary: 'Off by one.',
  revise_directives: ['Use <=', 'Test it'],
});

export function git(machine: Machine, directory: string, ...args: string[]) {
  return execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd: join(machine.project, directory),
    env: machine.env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

export function committed(
  files: Parameters<typeof createMachine>[0] = { 'repo/a.txt': 'a\n' },
  top = 'repo',
) {
  const machine = createMachine(files);

  git(machine, top, 'init');
  git(machine, top, 'add', '-A');
  git(machine, top, 'commit', '-m', 'Start');

  return machine;
}

export function criticAt({ url }: ModelServer, provider = 'openai-compat') {
  return { BANYA_CRITIC_PROVIDER: provider, BANYA_CRITIC_ENDPOINT: url, BANYA_CRITIC_MODEL: 'judge' };
}

export function shownTo(critic: ModelServer, index = 0) {
  return JSON.parse(critic.requests[index]?.messages[0]?.text ?? '');
}

interface Options {
  machine?: Machine;
  flags?: string[];
  env?: Record<string, string>;
  program?: string;
}

/** With no `verdicts`, no critic is set. */
export async function run(script: Script, verdicts?: Script, options: Options = {}) {
  const { machine = createMachine(), flags = [], env, program } = options;
  const [agent, critic] = [await modelServer(script), await modelServer(verdicts ?? [])];
  const result = await machine.run(['run', '--prompt', 'Mend it', ...serverFlags(agent), ...flags], {
    env: { ...(verdicts && criticAt(critic)), ...env },
    program,
  });
  const markers = parseLines(result.stdout).flatMap(({ type, data }) => (type === 'meta' ? data : []));

  return {
    ...result,
    machine,
    agent,
    critic,
    phases: markers.map(({ phase }) => phase),
    marked: (wanted: string) => markers.filter(({ phase }) => phase === wanted),
  };
}
