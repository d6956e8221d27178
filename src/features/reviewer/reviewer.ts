/** One reviewer: a child chat that can only read the target's files, and that ends with its findings. */
import type { Journal } from '../../agent/journal.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Watcher } from '../../agent/turn.ts';
import type { ChatContext, ChildChat } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { criticModel, openHelperChoice, withCriticRemedy } from '../../engine/helper-models.ts';
import { isWithin } from '../../platform/paths.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Finding } from '../../protocol/findings.ts';
import { textOf } from '../../protocol/messages.ts';
import { type Place, readFindings } from './answer.ts';
import role from './reviewer.md';

const TOOLS = ['read_file', 'search_files', 'list_directory', 'search_history'];
const STEPS_BEFORE_REMINDER = 40;
const MAX_STEPS = 50;
const MAX_REPAIRS = 2;

export interface ReviewerPlan extends Place {
  /** Set where the files are a copy. */
  configuration?: Configuration;
  journal: Journal;
}

export interface Reviewer {
  chat: ChildChat;
  /** Rejects unless the reviewer gave a readable answer. */
  read(prompt: string, signal: AbortSignal): Promise<Finding[]>;
}

function complaintAbout(findings: Finding[] | undefined): string | undefined {
  const places = findings?.filter(({ unlocated }) => unlocated).map(({ path, line }) => `${path}:${line}`);

  if (!places) {
    return 'That is not the answer. Reply with only the JSON object {"findings": [...]}, each with path, line, severity, title and detail.';
  }

  return places.length > 0
    ? `There is no ${places.join(', ')}. Look up the right places, and give the whole JSON object again.`
    : undefined;
}

/** `onAnswer` hears each readable answer, since one that is being mended still counts if the mending fails. */
function watcherFor(plan: ReviewerPlan, onAnswer: (findings: Finding[]) => void): Watcher {
  let steps = 0;
  let repairs = 0;

  return {
    beforeStep({ chat }): void {
      steps += 1;

      if (steps > MAX_STEPS) {
        throw new BananaError('loop', `The reviewer gave no answer in ${MAX_STEPS} steps.`);
      }

      if (steps === STEPS_BEFORE_REMINDER) {
        chat.addNote('Your time is nearly up. Stop reading, and give your findings.');
      }
    },

    // This holds under YOLO too, and nobody need be asked.
    async beforeCall({ policy, workspace }, { prepared: { effects } }): Promise<void> {
      for (const effect of effects) {
        if (
          effect.kind !== 'read' ||
          !isWithin(plan.top, effect.path) ||
          workspace.protectedPaths.covers(effect.path)
        ) {
          throw new Error(`Not run: a reviewer reads only ${plan.top}, and no protected file in it.`);
        }
      }

      policy.allowOnce(effects);
    },

    beforeEnd({ chat, keys }, reply): boolean {
      const findings = readFindings(textOf(reply), plan);
      const complaint = repairs < MAX_REPAIRS ? complaintAbout(findings) : undefined;
      const hide = (text: string): string => concealKeys(text, keys);

      if (findings) {
        onAnswer(findings.map((each) => ({ ...each, title: hide(each.title), detail: hide(each.detail) })));
      }

      if (complaint) {
        repairs += 1;
        chat.addNote(complaint);
      }

      return complaint !== undefined;
    },
  };
}

/** Close its chat afterwards. */
export async function openReviewer(
  session: ChatContext,
  plan: ReviewerPlan,
  number: number,
  signal: AbortSignal,
): Promise<Reviewer> {
  const { configuration } = session;
  let answer: Finding[] | undefined;
  const chat = session.openChild({
    id: `review_${number}`,
    label: configuration.say('Reviewer {0}', number),
    purpose: 'critic',
    choice: await openHelperChoice(session, criticModel(configuration), signal).catch(withCriticRemedy),
    readOnly: true,
    isIndependent: true,
    configuration: plan.configuration,
    journal: plan.journal,
    tools: TOOLS,
    sections: { 'Your role': role },
    watchers: [
      watcherFor(plan, (findings) => {
        answer = findings;
      }),
    ],
  });

  async function read(text: string, signal: AbortSignal): Promise<Finding[]> {
    const result = await chat.run({ text, literal: true }, signal);

    if (answer) {
      return answer;
    }

    throw result.outcome === 'failed'
      ? new BananaError(result.failure.code, result.failure.message)
      : new BananaError('incomplete', "The reviewer's reply could not be read as findings.");
  }

  return { chat, read };
}
