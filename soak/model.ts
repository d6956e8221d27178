/** The scripted model's side of one turn. */
import type { RecordedRequest, Reply, ScriptedCall } from '../tests/support/model-server/script.ts';
import type { Fault } from './faults.ts';
import { LAST_TERMINAL } from './work.ts';

const BYTES_A_TOKEN = 4;
const SUMMARY =
  '## Goal\nChange files.\n## Done\nSome.\n## Failed\nNone.\n## Next\nMore.\n## Files\nSeveral.';

export function asksForSummary({ toolNames }: RecordedRequest): boolean {
  return toolNames.length === 0;
}

export class ScriptedTurn {
  spoiledReplies = 0;

  private requests = 0;
  private step = 0;

  constructor(
    private readonly steps: ScriptedCall[][],
    private readonly fault: Fault['server'],
  ) {}

  /** A spoiled reply is given again, whole, to the next request. */
  reply(request: RecordedRequest): Reply {
    const { fault } = this;
    const isSummary = asksForSummary(request);
    const reply: Reply = {
      ...(isSummary ? { text: SUMMARY } : this.nextStep(request)),
      // True to size, so that the small window fills and the chat is compacted.
      usage: { input: Math.ceil(request.raw.length / BYTES_A_TOKEN) },
    };

    if (fault && this.requests++ >= fault.request && this.spoiledReplies < fault.times) {
      const hasNothingToCut = fault.mishap.cut === 'mid_arguments' && !reply.calls;

      this.spoiledReplies += 1;

      return { ...reply, ...(hasNothingToCut ? { cut: 'mid_text' } : fault.mishap) };
    }

    this.step += isSummary ? 0 : 1;

    return reply;
  }

  private nextStep({ raw }: RecordedRequest): Reply {
    const terminal = [...raw.matchAll(/sessionId: ([\w-]{36})/g)].at(-1)?.[1] ?? 'none';
    const calls = this.steps[this.step];

    return calls
      ? {
          reasoning: 'What comes next?',
          text: 'Here is the next step.',
          calls: JSON.parse(JSON.stringify(calls).replaceAll(LAST_TERMINAL, terminal)),
        }
      : { text: 'That is all done.' };
  }
}
