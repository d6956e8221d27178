import { notice } from '../../agent/turn.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { loadTargets } from '../changes/index.ts';
import { review } from './review.ts';
import { findingLine, fixRequest, reportText } from './wording.ts';

export async function reviewCommand(context: CommandContext, argument: string): Promise<CommandResult> {
  const { session, signal, ask, say, emit } = context;
  const [target, focus] = await (await loadTargets()).splitTarget(session, argument);
  const report = await review(session, { target, focus }, signal);
  const { findings } = report;
  const text = reportText(report, say);

  if (findings.length === 0 || signal.aborted) {
    return { text };
  }

  // A person reads the findings before picking. Any other client gets them as the result.
  const isShown = context.configuration.options.interactive;

  if (isShown) {
    emit(notice(report.outcome === 'incomplete' ? 'warning' : 'info', text));
  }

  const ticked = await ask({
    kind: 'checklist',
    title: say('Which should the model fix?'),
    options: findings.map((finding, index) => ({
      value: String(index),
      label: findingLine(finding),
      checked: finding.severity !== 'low',
    })),
  });
  const picked = findings.filter((_, index) => ticked?.includes(String(index)));

  return {
    ...(!isShown && { text }),
    ...(picked.length > 0 && { send: { text: fixRequest(report.target, picked), literal: true } }),
  };
}
