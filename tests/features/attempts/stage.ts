/** Attempts whose scripts are chosen by model name, and the user's repository to compare before and after. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseLines, serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { ModelServer, RecordedRequest, Reply } from '../../support/model-server/index.ts';
import { DONE, git, PASS } from '../review/stage.ts';

export type Machine = ReturnType<typeof createMachine>;
type Step = Reply | ((request: RecordedRequest) => Reply);
export type Scripts = Record<string, Step[]>;

export const calls = (...made: NonNullable<Reply['calls']>): Reply => ({ calls: made });

export const isReview = ({ toolNames }: RecordedRequest) => toolNames.length === 0;

/** Each chat plays its model's steps and then stops. A request with no tools is the critic's. */
export function serverFor(scripts: Scripts, judge: (dossier: { patch: string }) => Reply = () => PASS) {
  return modelServer((request) => {
    if (isReview(request)) {
      return judge(JSON.parse(request.messages[0]?.text ?? ''));
    }

    const taken = request.messages.filter(({ role }) => role === 'assistant').length;
    const step = scripts[String(request.body.model)]?.[taken] ?? DONE;

    return typeof step === 'function' ? step(request) : step;
  });
}

export function resultsOf(server: ModelServer, model: string) {
  const last = server.requests.findLast((request) => request.body.model === model && !isReview(request));

  return (last?.messages ?? []).filter(({ role }) => role === 'tool').map(({ text }) => text);
}

interface Options {
  machine?: Machine;
  flags?: string[];
  env?: Record<string, string>;
  judge?: Parameters<typeof serverFor>[1];
}

/** `banana run`, with one attempt for each script. */
export async function contest(scripts: Scripts, options: Options = {}) {
  const { machine = createMachine(), flags = [], env, judge } = options;
  const server = await serverFor(scripts, judge);
  const models = ['--attempt-models', Object.keys(scripts).join(',')];
  const result = await machine.run(
    ['run', '--prompt', 'Mend it', ...serverFlags(server), ...models, ...flags],
    { env },
  );
  const lines = parseLines(result.stdout);
  const marked = (phase: string) => lines.find(({ data }) => data?.phase === phase)?.data;
  const text = lines.flatMap(({ type, data }) => (type === 'content_delta' ? data.content : [])).join('');

  return { ...result, machine, server, marked, text, report: marked('attempts') };
}

export function worktreesOf({ home }: Machine) {
  const directory = join(home, '.local/share/banana-code/worktrees');

  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(directory, name, 'files/project'));
}

/** Every file of `.git`, byte for byte: branches, index, stash, objects and settings. */
export function gitDataOf({ project }: Machine) {
  return readdirSync(join(project, '.git'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [parentPath, name, readFileSync(join(parentPath, name), 'base64')]);
}

export function nameAuthor(machine: Machine) {
  git(machine, '.', 'config', 'user.name', 't');
  git(machine, '.', 'config', 'user.email', 't@example.com');
}
