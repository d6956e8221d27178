/** Runs the hooks of one chat, and tells the user of their failures and messages. */

import { join } from 'node:path';
import type { Chat } from '../../agent/log/chat.ts';
import { concealKeys, concealKnown, isVariable } from '../../agent/secrets/concealment.ts';
import { notice, type Turn } from '../../agent/turn.ts';
import { claudeMatcherPattern } from '../../config/claude-hooks.ts';
import { CLAUDE_EVENTS, type Hook, type HookEvent, matcherPattern } from '../../config/hook-settings.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { tryOr } from '../../platform/fallback.ts';
import { forShell } from '../../platform/shell-word.ts';
import { messageOf } from '../../protocol/errors.ts';
import { Jobs } from '../../workspace/processes/jobs.ts';
import { tailOf } from '../../workspace/processes/plain-text.ts';
import { runTrustedCommand } from '../../workspace/processes/trusted-command.ts';
import { ClaudeFiles } from './claude-files.ts';
import { claudeVerdict, type HookVerdict, ownVerdict } from './verdict.ts';

const DEFAULT_SECONDS = { own: 60, claude: 600, chatEnd: 5 };
const MAX_TEXT_CHARACTERS = 10_000;

/** One hook, with the fields that join the JSON on its stdin. */
export interface HookRun {
  hook: Hook;
  facts: object;
}

export type Verdict = HookVerdict & { hook: Hook };

/** With a journal, undo covers what the hooks change. */
export type HookScope = Pick<Turn, 'signal'> & Partial<Pick<Turn, 'journal'>>;

/** With `args` there is no shell to expand a variable, so Claude Code fills in its own. */
function shellLineOf({ command, claude }: Hook, env: Record<string, string>): string {
  const filled = (word: string): string => word.replace(/\$\{(\w+)\}/g, (all, name) => env[name] ?? all);

  return claude?.args ? [command, ...claude.args].map((word) => forShell(filled(word))).join(' ') : command;
}

export class HookRunner {
  /** What hooks that nothing waited for have to tell the model. */
  readonly lateContext: string[] = [];
  /** Why a hook wants the turn to end, if one does. */
  stopReason: string | undefined;

  private readonly lifetime = new AbortController();
  private readonly unawaited = new Set<Promise<unknown>>();
  /** What a Claude Code hook leaves running, such as a sound, may go on until the chat closes. */
  private readonly jobs: Jobs;
  private readonly files: ClaudeFiles;

  constructor(
    private readonly session: ChatContext,
    private readonly configuration: Configuration,
  ) {
    this.jobs = new Jobs(session.workspace.env);
    this.files = new ClaudeFiles(configuration.directories);
  }

  /** For work that belongs to no turn. */
  get outsideTurn(): HookScope {
    return { signal: this.lifetime.signal };
  }

  /** The event's hooks whose matcher fits `subject`, each with the same facts. No subject, no matching. */
  runsFor(event: HookEvent, facts: object, subject?: string): HookRun[] {
    return this.configuration
      .hooksFor(event)
      .filter(
        ({ claude, matcher }) =>
          subject === undefined || (claude ? claudeMatcherPattern : matcherPattern)(matcher).test(subject),
      )
      .map((hook) => ({ hook, facts }));
  }

  /**
   * Never rejects. Ours run in order, until one's verdict is `final`. Claude Code's then run together, and one
   * that two files define runs once.
   */
  async runAll(
    scope: HookScope,
    event: HookEvent,
    runs: readonly HookRun[],
    final: readonly HookVerdict['kind'][] = [],
  ): Promise<Verdict[]> {
    const verdicts: Verdict[] = [];
    const keyOf = ({ hook, facts }: HookRun): string =>
      JSON.stringify([hook.command, hook.folder, hook.claude?.env, hook.claude?.args, facts]);
    const theirs = [
      ...new Map(runs.filter(({ hook }) => hook.claude).map((run) => [keyOf(run), run])).values(),
    ];
    const awaited = theirs.filter(({ hook }) => !hook.claude?.isAsync || event === 'chatEnd');
    const cover = <Result>(command: string, work: () => Promise<Result>): Promise<Result> =>
      scope.journal && !scope.signal.aborted ? scope.journal.cover(command, work) : work();

    for (const run of runs.filter(({ hook }) => !hook.claude)) {
      const verdict = await cover(run.hook.command, () => this.run(scope, event, run));

      verdicts.push(verdict);

      if (final.includes(verdict.kind)) {
        return verdicts;
      }
    }

    for (const run of theirs.filter((each) => !awaited.includes(each))) {
      this.inBackground(this.runUnawaited(event, run));
    }

    if (awaited.length > 0) {
      const commands = awaited.map(({ hook }) => hook.command).join('\n');

      verdicts.push(...(await cover(commands, () => this.runTogether(scope, event, awaited))));
    }

    this.stopReason ??= verdicts.find(({ stopReason }) => stopReason)?.stopReason;

    return verdicts;
  }

  /** `work` must not reject. Closing waits for it. */
  inBackground(work: Promise<unknown>): void {
    this.unawaited.add(work);
    void work.then(() => this.unawaited.delete(work));
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    await Promise.all(this.unawaited);
    await this.jobs.close();
    this.files.remove();
  }

  /** One hook's runs stay in order, since a formatter may be given the same file twice. */
  private async runTogether(scope: HookScope, event: HookEvent, runs: HookRun[]): Promise<Verdict[]> {
    const latest = new Map<Hook, Promise<Verdict>>();

    return Promise.all(
      runs.map((run) => {
        const next = Promise.resolve(latest.get(run.hook)).then(() => this.run(scope, event, run));

        latest.set(run.hook, next);

        return next;
      }),
    );
  }

  private async runUnawaited(event: HookEvent, run: HookRun): Promise<void> {
    const { kind, text, context } = await this.run(this.outsideTurn, event, run);

    this.lateContext.push(...[kind === 'objected' && text, context].flatMap((each) => each || []));
  }

  private async run({ signal }: HookScope, event: HookEvent, run: HookRun): Promise<Verdict> {
    const { emit, secrets } = this.session;
    const { say } = this.configuration;
    const { hook } = run;
    let keys = secrets.keys;
    let verdict: HookVerdict = { kind: 'interrupted', text: '' };

    try {
      // Before its first turn, a chat does not know the keys.
      keys = event.startsWith('chat') ? [...keys, ...(await knownKeys(this.configuration))] : keys;
      verdict = signal.aborted ? verdict : await this.start(event, run, keys, signal);
    } catch (error) {
      verdict = { kind: 'failed', text: `It could not start: ${messageOf(error)}` };
    }

    const [text = '', context, message, stopReason] = [
      verdict.text,
      verdict.context,
      verdict.message,
      verdict.stopReason,
    ].map((said) => said && tailOf(concealKeys(said, keys), MAX_TEXT_CHARACTERS));

    if (verdict.kind === 'failed') {
      emit(notice('warning', say('The hook `{0}` failed. {1}', hook.command, text)));
    }

    if (message) {
      emit(notice('info', say('A hook says: {0}', message)));
    }

    return { ...verdict, hook, text, context, stopReason };
  }

  private async start(
    event: HookEvent,
    { hook, facts }: HookRun,
    keys: readonly string[],
    signal: AbortSignal,
  ): Promise<HookVerdict> {
    const { chat, workspace, emit } = this.session;
    const { claude, folder = '.' } = hook;
    const seconds = hook.timeout ?? DEFAULT_SECONDS[event === 'chatEnd' ? event : claude ? 'claude' : 'own'];
    const cwd = join(workspace.root, folder);
    const envFile = claude && event === 'chatStart' ? this.files.newEnvFile() : undefined;
    const env = {
      BANANA_PROJECT_DIR: cwd,
      ...(claude && { CLAUDE_PROJECT_DIR: cwd, ...claude.env }),
      ...(envFile && { CLAUDE_ENV_FILE: envFile.path }),
    };
    const common = claude ? this.claudeFacts(event, keys) : { hook_event_name: event, session_id: chat.id };
    const input = JSON.stringify({ ...common, cwd: workspace.root, ...facts });
    // Such a hook may be there to catch a secret, so it must see one. Only the models' keys are kept from it.
    const isScreen = event === 'beforePrompt' || (claude && event === 'beforeTool');
    const modelKeys = keys.filter((key) => !isVariable(key));

    const outcome = await runTrustedCommand({
      command: shellLineOf(hook, env),
      cwd,
      env: { ...workspace.env, ...env },
      input: `${isScreen ? concealKnown(input, modelKeys) : concealKeys(input, keys)}\n`,
      timeoutMs: Math.ceil(seconds * 1000),
      signal,
      keptIn: claude && this.jobs,
    });

    if (envFile?.wasWritten()) {
      const { say } = this.configuration;

      emit(notice('warning', say('Commands do not get what `{0}` put in CLAUDE_ENV_FILE.', hook.command)));
    }

    return (claude ? claudeVerdict : ownVerdict)(outcome, seconds, event);
  }

  private claudeFacts(event: HookEvent, keys: readonly string[]): object {
    const { root, parent, chat, label, permissionState } = this.session;
    const { mode, yolo } = permissionState;
    // A full disk must not keep a guard from running.
    const transcriptOf = (whose: Chat): string => tryOr(() => this.files.transcriptOf(whose, keys), '');

    return {
      session_id: root.chat.id,
      transcript_path: transcriptOf(root.chat),
      permission_mode: mode === 'plan' || mode === 'ask' ? 'plan' : yolo ? 'bypassPermissions' : 'default',
      ...(parent && { agent_id: chat.id, agent_type: label }),
      ...(event === 'subAgentEnd' && { agent_transcript_path: transcriptOf(chat) }),
      hook_event_name: CLAUDE_EVENTS[event],
    };
  }
}
