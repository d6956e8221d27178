/** Decides whether a call runs, is refused, or needs the user's consent. */
import { relative, sep } from 'node:path';
import type { PermissionSettings } from '../config/settings.ts';
import type { Mode } from '../protocol/client.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Effect } from './effects.ts';

/** What "Allow for Session" remembers. */
export interface Grant {
  /** In words, for the prompt. Two grants with the same scope are the same grant. */
  scope: string;
}

export type Verdict =
  | { kind: 'allow' }
  | { kind: 'deny'; reason: string }
  | { kind: 'ask'; risk: 'low' | 'medium' | 'high'; reason?: string; grant?: Grant };

/** Read at each call, because the user may change it in the middle of a turn. */
export interface Stance {
  mode: Mode;
  yolo: boolean;
  rules: PermissionSettings;
}

const ALLOW: Verdict = { kind: 'allow' };

/** A command made only of these characters is one program with literal arguments. */
const PLAIN_COMMAND = /^[\w@%+=:,./ -]+$/;

function isWithin(directory: string, path: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

function spacedWords(text: string): string {
  return ` ${text
    .replace(/['"\\]/g, '')
    .split(/[\s;&|()<>`]+/)
    .filter(Boolean)
    .join(' ')} `;
}

export class Policy {
  private readonly grants = new Set<string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly stance: Readonly<Stance>,
  ) {}

  addGrant(grant: Grant): void {
    this.grants.add(grant.scope);
  }

  async judge(toolName: string, effects: readonly Effect[]): Promise<Verdict> {
    const { allow = [], deny = [] } = this.stance.rules;

    if (deny.includes(`tool:${toolName}`)) {
      return { kind: 'deny', reason: `the user's rule denies the tool ${toolName}.` };
    }

    const verdicts = effects.map((effect) => this.judgeEffect(effect));
    const refusal = verdicts.find((verdict) => verdict.kind === 'deny');
    const waived = this.stance.mode !== 'ask' && (this.stance.yolo || allow.includes(`tool:${toolName}`));
    const question = verdicts.find(
      (verdict) =>
        verdict.kind === 'ask' && !waived && !(verdict.grant && this.grants.has(verdict.grant.scope)),
    );

    return refusal ?? question ?? ALLOW;
  }

  private judgeEffect(effect: Effect): Verdict {
    const { root, scratchDirectory } = this.workspace;

    switch (effect.kind) {
      case 'read':
        return isWithin(root, effect.path) || isWithin(scratchDirectory, effect.path)
          ? ALLOW
          : {
              kind: 'ask',
              risk: 'low',
              reason: 'This is outside the workspace.',
              grant: { scope: `reading ${effect.path}` },
            };
      case 'write':
        return this.judgeWrite(effect.path);
      case 'command':
        return this.judgeCommand(effect.command, `the command ${effect.command}`);
      case 'terminal_input':
        return this.judgeCommand(`${effect.input}\n`, `typing into the terminal ${effect.sessionId}`);
    }
  }

  private judgeWrite(path: string): Verdict {
    const { root } = this.workspace;

    if (this.stance.mode === 'ask') {
      return { kind: 'deny', reason: 'ask mode changes no files.' };
    }

    if (!isWithin(root, path)) {
      return { kind: 'ask', risk: 'high', reason: 'This is outside the workspace.' };
    }

    if (
      relative(root, path)
        .split(sep)
        .some((name) => name === '.git' || name === '.banana')
    ) {
      return { kind: 'ask', risk: 'high', reason: 'Files here can make git or Banana run programs.' };
    }

    return { kind: 'ask', risk: 'medium', grant: { scope: 'changing files in the workspace' } };
  }

  private judgeCommand(command: string, scope: string): Verdict {
    const { allow = [], deny = [] } = this.stance.rules;
    const denied = deny.find((rule) => spacedWords(command).includes(spacedWords(rule)));

    if (denied) {
      return { kind: 'deny', reason: `the user's rule denies "${denied}".` };
    }

    if (
      PLAIN_COMMAND.test(command) &&
      allow.some((rule) => spacedWords(command).startsWith(spacedWords(rule)))
    ) {
      return ALLOW;
    }

    return { kind: 'ask', risk: 'medium', grant: { scope } };
  }
}
