/** Turns another agent's chat into entries of our log, which any model accepts and which hold no secret. */

import { noteOf } from '../../../agent/log/history.ts';
import type { TimedEntry } from '../../../agent/log/log-file.ts';
import { concealKeys } from '../../../agent/secrets/concealment.ts';
import { cutAt } from '../../../platform/cut.ts';
import type { LogEntry } from '../../../protocol/log.ts';
import type { AssistantMessage, Message, ToolMessage } from '../../../protocol/messages.ts';
import { BUILT_IN_TOOLS } from '../../../tools/built-in/index.ts';
import { type Content, type ForeignCall, type Step, textIn, textPart } from './foreign-chat.ts';

/** Of results and images together. The newest have the first claim. */
const MAX_BULK_CHARACTERS = 32_000_000;
const MAX_RESULT_CHARACTERS = 100_000;
const MAX_IMAGES = 20;
const MAX_IMAGE_CHARACTERS = 5_000_000;
const MAX_SUBJECT_CHARACTERS = 200;

const UNANSWERED =
  'No result was saved for this call. It may have done all, some or none of its work: check before you repeat it.';
const PROTECTED = '[Not copied: this file is protected.]';
const TOO_OLD = '[Not copied: this result is old, and the chat is very large.]';

export interface CopyRules {
  agent: string;
  keys: readonly string[];
  isProtected(path: string): boolean;
  /** For a step with no time of its own. */
  updatedAt: string;
}

/** Takes the steps from the last to the first, so that it is the oldest results and images that do not fit. */
class Copier {
  private bulkLeft = MAX_BULK_CHARACTERS;
  private imagesLeft = MAX_IMAGES;

  constructor(private readonly rules: CopyRules) {}

  entriesOf(step: Step, index: number): LogEntry[] {
    if (step.kind === 'summary') {
      const text = this.conceal(step.text);
      const summary = { kept: 0, text, quotes: [], carried: {}, note: text };

      return [{ type: 'compaction', cause: 'size', blanks: [], summary }];
    }

    const messages = step.kind === 'reply' ? this.reply(step, index) : [this.userMessage(step)];

    return messages.map((message) => ({ type: 'message', message }));
  }

  private conceal(text: string): string {
    return concealKeys(text, this.rules.keys);
  }

  /** One text, and then the images that fit. */
  private fitted(content: Content, text: string): Content {
    const images = content.filter((part) => part.type === 'image');
    const kept = images.filter(({ base64 }) => {
      const fits = this.imagesLeft > 0 && base64.length <= Math.min(MAX_IMAGE_CHARACTERS, this.bulkLeft);

      this.imagesLeft -= fits ? 1 : 0;
      this.bulkLeft -= fits ? base64.length : 0;

      return fits;
    });

    return [textPart(kept.length < images.length ? `${text}\n[An image was not copied.]` : text), ...kept];
  }

  private userMessage({ kind, content }: Extract<Step, { content: Content }>): Message {
    const text = this.conceal(textIn(content));

    if (kind === 'note') {
      return noteOf(text);
    }

    const parts = this.fitted(content, text);

    return {
      role: 'user',
      content: parts,
      ...(parts.length > 1 && { attachments: parts.slice(1).map(() => 'image') }),
      ...(kind === 'steering' && { steering: true }),
    };
  }

  private resultContent({ result }: ForeignCall, isProtected: boolean): Content {
    if (!result || isProtected || this.bulkLeft <= 0) {
      return [textPart(!result ? UNANSWERED : isProtected ? PROTECTED : TOO_OLD)];
    }

    const whole = this.conceal(textIn(result.content));
    const text =
      whole.length > MAX_RESULT_CHARACTERS ? `${cutAt(whole, MAX_RESULT_CHARACTERS)}\n[Cut here.]` : whole;

    this.bulkLeft -= text.length;

    return this.fitted(result.content, text);
  }

  private reply({ model, parts }: Extract<Step, { kind: 'reply' }>, index: number): Message[] {
    const results: ToolMessage[] = [];
    const content = parts.flatMap((part, place): AssistantMessage['content'] => {
      if (part.type === 'text') {
        return part.text.trim() ? [textPart(this.conceal(part.text))] : [];
      }

      const { name, args, result } = part;
      const id = `copied_${index}_${place}`;
      const path = args.filepath ?? args.directory;
      const isProtected = typeof path === 'string' && this.rules.isProtected(path);
      const shown = isProtected ? { filepath: path } : args;
      const json = JSON.stringify(shown, (_, value) =>
        typeof value === 'string' ? this.conceal(value) : value,
      );
      const about = [args.command, args.pattern, path, ...Object.values(args)].find(
        (each) => each && typeof each === 'string',
      );
      const subject = cutAt(
        this.conceal(String(about ?? '')).split('\n', 1)[0] ?? '',
        MAX_SUBJECT_CHARACTERS,
      );

      results.push({
        role: 'tool',
        callId: id,
        name,
        content: this.resultContent(part, isProtected),
        isError: result?.isError ?? true,
        display: { title: BUILT_IN_TOOLS.find((tool) => tool.name === name)?.action ?? name, subject },
      });

      return [{ type: 'tool_call', id, name, arguments: json }];
    });
    // No provider has this name, so no model takes these replies for its own.
    const origin = { provider: `copied from ${this.rules.agent}`, model };

    return content.length === 0 ? [] : [{ role: 'assistant', content, origin, stop: 'end' }, ...results];
  }
}

export function entriesOf(steps: readonly Step[], rules: CopyRules): TimedEntry[] {
  const copier = new Copier(rules);
  // Most providers refuse a conversation that begins with a reply.
  const opening: Step[] =
    steps[0]?.kind === 'reply'
      ? [{ kind: 'note', content: [textPart('The start of this chat is lost.')] }]
      : [];
  const closing = `The conversation above took place in ${rules.agent}, and goes on here. Use only the tools now on offer. Nothing that it started is still yours, and files may have changed since: read one before you edit it.`;
  const all: Step[] = [...opening, ...steps, { kind: 'note', content: [textPart(closing)] }];

  return [...all.entries()]
    .reverse()
    .map(([index, step]) =>
      copier.entriesOf(step, index).map((entry) => ({ ...entry, at: step.at ?? rules.updatedAt })),
    )
    .reverse()
    .flat();
}
