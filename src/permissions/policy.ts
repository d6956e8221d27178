/** Decides whether a call runs, is refused, or needs the user's consent. */

import { isDeepStrictEqual } from 'node:util';
import { COMMAND_TOOL } from '../config/tool-names.ts';
import type { Notice } from '../protocol/events.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import { type Effect, runsCommand, type UrlEffect } from './effects.ts';
import { judgeFile } from './file-policy.ts';
import type { Grant, GrantStore } from './grants.ts';
import type { GuardOpinion, GuardRequest } from './guard.ts';
import type { Context, PolicyScope } from './verdict.ts';
import { type Clearance, namesTool, type Question, type Verdict } from './verdict.ts';

export type { PermissionState } from './verdict.ts';

const LOOSEST_FIRST: readonly Confinement[] = ['none', 'sandbox', 'read-only'];

/** The complete lines at the start of typed text. A backslash joins a line to the next. */
const FINISHED_LINES = /^.*(?<![\\\r])(\r\n?|\n)/s;

interface PolicyOptions extends PolicyScope {
  store: GrantStore;
  /** For a child chat: the policy that keeps the grants of both. */
  lender?: Policy;
  /** A failure resolves too, as an opinion that the request is not known to be safe. */
  consultGuard(request: GuardRequest, signal: AbortSignal): Promise<GuardOpinion>;
  notify(notice: Notice): void;
}

/** Joins the question that the call has anyway, if it has one. No grant would spare the next such question. */
function referToPerson(verdicts: readonly Verdict[], reason: string): Verdict[] {
  const asked = verdicts.find((verdict) => verdict.kind === 'ask');
  const question: Question = {
    ...(asked ?? { kind: 'ask', terms: { confinement: 'none', mayChangeFiles: false }, risk: 'medium' }),
    reason: [reason, asked?.reason].filter(Boolean).join('\n'),
    grants: undefined,
    personOnly: true,
  };

  return [question, ...verdicts.filter((verdict) => verdict !== asked)];
}

export class Policy {
  private grants: Grant[] = [];
  private hasReportedNoSandbox = false;
  /** A terminal is known by its command, so it counts as the least confined run of that command. */
  private readonly loosestRuns = new Map<string, Confinement>();
  private readonly unfinishedInput = new Map<string, string>();
  private readonly takenAtFaceValue = new WeakSet<UrlEffect>();
  private readonly allowedOnce = new WeakSet<readonly Effect[]>();
  private readonly referred = new WeakMap<readonly Effect[], string>();

  constructor(private readonly options: PolicyOptions) {}

  get sessionGrants(): readonly Grant[] {
    return this.options.lender?.sessionGrants ?? this.grants;
  }

  async grant(grants: readonly Grant[], lifetime: 'session' | 'always'): Promise<void> {
    if (this.options.lender) {
      await this.options.lender.grant(grants, lifetime);
    } else if (lifetime === 'always') {
      await this.options.store.add(
        grants.filter((grant) => grant.kind === 'prefix' || grant.kind === 'command'),
      );
    } else {
      for (const grant of grants) {
        this.revoke(grant);
        this.grants.push(grant);
      }
    }
  }

  revoke(grant: Grant): void {
    this.grants = this.grants.filter((other) => !isDeepStrictEqual(other, grant));
  }

  /** The distinct verdicts on the effects, so that no question comes twice, or just the refusal if there is one. */
  async judge(toolName: string, effects: readonly Effect[], signal: AbortSignal): Promise<Verdict[]> {
    const { rules } = this.options.permissionState;
    const verdicts: Verdict[] = [];
    const context: Context = {
      ...this.options,
      toolIsAllowed: this.allowedOnce.has(effects) || namesTool(rules, 'allow', toolName),
      grants: async (): Promise<Grant[]> => [...this.sessionGrants, ...(await this.options.store.read())],
      askGuard: (request: GuardRequest): Promise<GuardOpinion> => this.askGuard(request, signal),
    };

    if (namesTool(rules, 'deny', toolName)) {
      return [{ kind: 'deny', reason: `the user's rule denies the tool ${toolName}.` }];
    }

    if (effects.some(runsCommand) && namesTool(rules, 'deny', COMMAND_TOOL)) {
      return [
        { kind: 'deny', reason: `the user's rule denies the tool ${COMMAND_TOOL}, and so every command.` },
      ];
    }

    for (const effect of effects) {
      const verdict = await this.judgeEffect(context, effect);

      if (verdict.kind === 'deny') {
        return [verdict];
      }

      if (!verdicts.some((earlier) => isDeepStrictEqual(earlier, verdict))) {
        verdicts.push(verdict);
      }
    }

    const byRule = rules.ask?.length
      ? await (await import('./ask-rules.ts')).reasonToAsk(context, toolName, effects, (id) =>
          this.unfinishedIn(id),
        )
      : undefined;
    const reason = this.referred.get(effects) ?? byRule;

    return reason === undefined ? verdicts : referToPerson(verdicts, reason);
  }

  /** Makes the call with these effects need a person's approval, whatever would have allowed it. */
  requirePerson(effects: readonly Effect[], reason: string): void {
    this.referred.set(effects, reason);
  }

  /** Judges the call with these effects as if a rule allowed its tool. */
  allowOnce(effects: readonly Effect[]): void {
    this.allowedOnce.add(effects);
  }

  /** What has been typed into a terminal since its last complete command. */
  unfinishedIn(sessionId: string): string {
    return this.unfinishedInput.get(sessionId) ?? '';
  }

  /** Whether a URL was allowed only for what its host looks like, so that DNS must bear that out. */
  restsOnName(effect: UrlEffect): boolean {
    return this.takenAtFaceValue.has(effect);
  }

  /** Remembers what later typing must be judged by, once a call is cleared to run. */
  noteCleared(effects: readonly Effect[], { confinement }: Clearance): void {
    for (const effect of effects) {
      if (effect.kind === 'command') {
        const runs = [confinement, this.loosestRuns.get(effect.command)];

        this.loosestRuns.set(effect.command, LOOSEST_FIRST.find((each) => runs.includes(each)) ?? 'none');
      } else if (effect.kind === 'terminal_input') {
        const typed = this.unfinishedIn(effect.sessionId) + effect.input;

        this.unfinishedInput.set(
          effect.sessionId,
          effect.input === '\x03' ? '' : typed.replace(FINISHED_LINES, ''),
        );
      }
    }
  }

  private async judgeEffect(context: Context, effect: Effect): Promise<Verdict> {
    switch (effect.kind) {
      case 'read':
      case 'write':
        return judgeFile(context, effect.kind, effect.path);
      case 'command':
        return (await import('./command-policy.ts')).judgeCommand(context, effect);
      case 'url':
        return this.judgeUrl(context, effect);
      case 'undeclared':
        return (await import('./undeclared-policy.ts')).judgeUndeclared(context, effect);
      case 'terminal_input':
        return (await import('./terminal-policy.ts')).judgeTyping(context, effect, {
          confinement: this.loosestRuns.get(effect.command) ?? 'none',
          unfinished: this.unfinishedIn(effect.sessionId),
        });
    }
  }

  private async judgeUrl(context: Context, effect: UrlEffect): Promise<Verdict> {
    const { judgeUrl } = await import('./url-policy.ts');
    const { verdict, restsOnName } = await judgeUrl(context, effect);

    if (restsOnName) {
      this.takenAtFaceValue.add(effect);
    }

    return verdict;
  }

  private async askGuard(request: GuardRequest, signal: AbortSignal): Promise<GuardOpinion> {
    const { consultGuard, notify, workspace } = this.options;
    const opinion = await consultGuard(request, signal);

    signal.throwIfAborted();

    if (!opinion.safe) {
      return opinion;
    }

    const sandbox = 'command' in request && (await workspace.sandboxAvailability());

    notify({ type: 'notice', level: 'info', text: `Guard approved: ${opinion.reason}` });

    if (sandbox && !sandbox.available && !this.hasReportedNoSandbox) {
      this.hasReportedNoSandbox = true;
      notify({
        type: 'notice',
        level: 'warning',
        text: `What Guard approves runs without a sandbox: ${sandbox.reason}`,
      });
    }

    return opinion;
  }
}
