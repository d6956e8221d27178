import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { CheckResult } from '../../protocol/receipt.ts';
import type { TurnProver } from './turn-prover.ts';

const REMEMBERED_CHECKS = 20;

export function proofFeature(): Feature {
  /** The latest of each open chat, for `/prove`. */
  const checksOf = new WeakMap<ChatContext, CheckResult[]>();

  const command: Command = {
    name: '/prove',
    description: "See whether the latest change's tests fail without it",
    betweenTurns: true,
    run: async (context, argument) =>
      (await import('./command.ts')).proveLatest(context, argument, checksOf.get(context.session) ?? []),
  };

  function attach(session: ChatContext): ChatFeature {
    let prover: TurnProver | undefined;

    async function proverOf(turn: Turn): Promise<TurnProver | undefined> {
      const { options, settings } = session.configuration;
      const isAskedFor = options.prove || settings.prove;

      if (!prover && isAskedFor !== false && (await turn.journal.hasChangedFiles())) {
        prover = new (await import('./turn-prover.ts')).TurnProver(session, turn, isAskedFor === true);
      }

      return prover;
    }

    return {
      afterCall(_turn, _call, output): ToolOutput {
        checksOf.set(
          session,
          [...(checksOf.get(session) ?? []), ...(output.checks ?? [])].slice(-REMEMBERED_CHECKS),
        );

        return output;
      },
      beforeEnd: async (turn) => (await proverOf(turn))?.tellModel() ?? false,
      addToReceipt: async (turn, { outcome }) => (await proverOf(turn))?.forReceipt(outcome === 'done'),
      afterTurn(): void {
        prover = undefined;
      },
    };
  }

  return {
    commands: async (): Promise<Command[]> => [command],
    attach: (session): ChatFeature => (session.parent ? {} : attach(session)),
  };
}
