/** Runs a check with the change and without it, and says what that shows. Any doubt is `inconclusive`. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { Say } from '../../i18n/language.ts';
import { oneLine } from '../../platform/one-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Proof } from '../../protocol/receipt.ts';
import { type Candidate, publishes } from './choosing.ts';
import { type ProofCopy, type Run, withCopy } from './copy.ts';
import { importsProject, missingNameIn, missingProgramIn } from './reading.ts';
import type { ChangedCode, Split, Version } from './split.ts';

/** A program that could not be run or found, a time limit of the command's own, and a kill. */
const NO_RESULT_CODES = [124, 126, 127, 130, 137, 143];
const COMPLAINT = /error|fail|not found|denied|refused|cannot/i;
/** No language accepts this. */
const BROKEN = Buffer.from(')]} broken on purpose "\n');

interface ProofOrder {
  session: ChatContext;
  split: Split;
  check: Candidate | undefined;
  /** For each run. */
  timeoutMs: number;
  signal: AbortSignal;
}

interface Judging {
  split: Split;
  say: Say;
  /** A line of the check's output, fit to be shown. */
  quote(line: string): string;
}

type Finding = Pick<Proof, 'verdict' | 'reason'>;

const doubt = (reason: string): Finding => ({ verdict: 'inconclusive', reason });

export function inconclusive(command: string, reason: string): Proof {
  return { verdict: 'inconclusive', command, reason };
}

function whyNotRun({ tests, code, entangled }: Split, say: Say): string | undefined {
  if (tests.length === 0) {
    return say('no test was added or changed');
  }

  if (entangled.length > 0) {
    return say(
      'later edits to {0} overlap the change, so it cannot be taken back alone',
      entangled.join(', '),
    );
  }

  return code.length === 0 ? say('no code was changed, only tests, data or settings') : undefined;
}

/** A check that passes even with the changed files broken never read them. */
async function judgePass(copy: ProofCopy, { split, say }: Judging): Promise<Finding> {
  const broken = ({ changed, unchanged }: ChangedCode): Version => ({
    kind: 'file',
    mode: (changed ?? unchanged)?.mode || 0o644,
    bytes: BROKEN,
  });

  return importsProject(split) && (await copy.run(broken)).exitCode === 0
    ? doubt(say('the check does not read the changed files; it may run a built or installed copy of them'))
    : { verdict: 'passes_without_change' };
}

async function judgeFailure(copy: ProofCopy, run: Run, { split, say, quote }: Judging): Promise<Finding> {
  const program = missingProgramIn(run.output);
  const name = missingNameIn(run.output, split);

  if (run.exitCode === null || NO_RESULT_CODES.includes(run.exitCode)) {
    return doubt(
      say(
        'without the change the check did not run to its end: {0}',
        quote(program ?? run.output.split('\n')[0] ?? ''),
      ),
    );
  }

  if (name || program || run.isBuild) {
    return doubt(
      say(
        'without the change the tests only lack a new file or name, or do not build: {0}',
        quote(name ?? program ?? complaintIn(run)),
      ),
    );
  }

  // The failure may have come by chance, or from what the first run left behind.
  return (await copy.run(({ changed }) => changed)).exitCode === 0
    ? { verdict: 'proved' }
    : doubt(say('the check does not pass twice with the change, so its failure shows nothing'));
}

function complaintIn({ output, exitCode }: Run): string {
  const lines = output.split('\n');

  return (
    (exitCode === null ? undefined : lines.find((line) => COMPLAINT.test(line) && !line.startsWith('['))) ??
    lines[0] ??
    ''
  );
}

async function judge(copy: ProofCopy, judging: Judging): Promise<Finding> {
  const { say, quote } = judging;
  const control = await copy.run(({ changed }) => changed);

  if (control.exitCode !== 0) {
    return doubt(
      say('in a confined copy the check fails even with the change: {0}', quote(complaintIn(control))),
    );
  }

  const trial = await copy.run(({ unchanged }) => unchanged);

  return trial.exitCode === 0 ? judgePass(copy, judging) : judgeFailure(copy, trial, judging);
}

/** It never rejects, and never writes to the user's files. */
export async function prove({ session, split, check, timeoutMs, signal }: ProofOrder): Promise<Proof> {
  const { configuration, workspace } = session;
  const { say } = configuration;
  const obstacle = whyNotRun(split, say);

  if (obstacle || !check) {
    return inconclusive(check?.command ?? '', obstacle ?? say('no test command passed'));
  }

  const { command } = check;
  const sandbox = await workspace.sandboxAvailability();

  if (!sandbox.available) {
    return inconclusive(command, say('there is no sandbox to run it in: {0}', sandbox.reason));
  }

  if (publishes(check)) {
    return inconclusive(command, say('the check would install the old code outside the copy'));
  }

  try {
    const keys = [...session.secrets.keys, ...(await knownKeys(configuration))];
    const quote = (line: string): string => oneLine(concealKeys(line, keys));
    const order = { configuration, code: split.code, check, timeoutMs, signal };
    const { verdict, reason } = await withCopy(order, (copy) => judge(copy, { split, say, quote }));

    return { verdict, command, ...(reason && { reason }) };
  } catch (error) {
    return inconclusive(command, signal.aborted ? say('it was stopped before its end') : messageOf(error));
  }
}
