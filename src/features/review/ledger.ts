/** The checks of a chat's turns with what they printed, gathered from its events. */
import type { Client } from '../../protocol/client/client.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { textOf } from '../../protocol/messages.ts';
import type { Check, Receipt } from '../../protocol/receipt.ts';
import type { Dossier } from './dossier.ts';

const KEPT_OUTPUTS = 200;
const LINTER = /lint|clippy|\b(ruff|biome|flake8|vet|tsc|mypy|pyright|type-?check|rubocop|shellcheck)\b/;

/** A receipt names the directory after a command that did not run at the top. */
const DIRECTORY = / \(in [^\n]*\)$/;

function after(earlier: readonly Check[], later: readonly Check[], hasChangedFiles: boolean): Check[] {
  const kept = earlier.filter(({ command }) => !later.some((check) => check.command === command));

  return [...kept.map((check) => ({ ...check, stale: check.stale || hasChangedFiles })), ...later];
}

export class Ledger {
  readonly receipts: Receipt[] = [];

  private readonly outputs = new Map<string, string>();

  observe(event: TurnEvent, isFromChild = false): void {
    if (event.type === 'child') {
      this.observe(event.event, true);
    } else if (event.type === 'receipt' && !isFromChild) {
      this.receipts.push(event.receipt);
    } else if (event.type === 'message' && event.message.role === 'tool' && event.message.display?.command) {
      const command = event.message.display.command.trim();

      this.outputs.delete(command);

      // A child may work in another folder, so what it saw is no evidence; but what was seen before is outdated.
      if (!isFromChild) {
        this.outputs.set(command, textOf(event.message));
      }

      for (const oldest of [...this.outputs.keys()].slice(0, -KEPT_OUTPUTS)) {
        this.outputs.delete(oldest);
      }
    }
  }

  /** The last run of each. One is stale also when a later turn changed files. */
  get checks(): Check[] {
    return this.receipts.reduce<Check[]>(
      (sofar, { checks, files }) => after(sofar, checks, files.length > 0),
      [],
    );
  }

  /** `running` are the checks of a turn that has changed files and is not over. */
  evidence(running?: readonly Check[]): Pick<Dossier, 'checks' | 'evidence' | 'lintEvidence'> {
    const checks = running ? after(this.checks, running, true) : this.checks;

    // Too long a text loses its start, so the failures come last.
    const ordered = checks.toSorted(
      (first, second) => Number(second.exitCode === 0) - Number(first.exitCode === 0),
    );
    const printed = (isLint: boolean): string => {
      const texts = ordered
        .filter(({ command }) => LINTER.test(command) === isLint)
        .flatMap(({ command, line = command }) => {
          const output = this.outputs.get(line) ?? this.outputs.get(line.replace(DIRECTORY, ''));

          return output === undefined ? [] : `$ ${line}\n${output}`;
        });

      // Several checks may share a line.
      return [...new Set(texts)].join('\n\n');
    };

    return { checks, evidence: printed(false), lintEvidence: printed(true) };
  }
}

export function followChat(client: Client, chatId: string): { ledger: Ledger; stop(): void } {
  const ledger = new Ledger();
  const stop = client.subscribe((event) => {
    if (
      event.chatId === chatId &&
      (event.type === 'child' || event.type === 'receipt' || event.type === 'message')
    ) {
      ledger.observe(event);
    }
  });

  return { ledger, stop };
}
