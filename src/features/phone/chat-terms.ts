/** What the phone may see and do in one chat, and the secrets that are kept from it. */
import { fallbackTitle, firstPromptOf } from '../../agent/saved-chats/wording.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { type ToolMessage, versionsIn } from '../../protocol/messages.ts';
import type { ApprovalQuestion } from '../../protocol/questions.ts';
import type { Level } from '../../remote/messages.ts';
import type { Terms } from './disclosure.ts';

export class ChatTerms implements Terms {
  readonly isFull: boolean;
  readonly home: string;
  /** The calls that were asked about as opening a protected path. */
  readonly sensitiveCalls = new Set<string>();

  /** A secret that the user has let the model read stays here. */
  private readonly known: Set<string>;

  /** `keys` are those of the settings and the environment, which a chat learns only at its first turn. */
  constructor(
    private readonly session: ChatContext,
    level: Level,
    keys: readonly string[],
  ) {
    this.isFull = level === 'full';
    this.home = session.configuration.options.host.home;
    this.known = new Set(keys);
  }

  /** A program that drives a chat would not expect turns that it did not send. */
  get canControl(): boolean {
    const { holder, interactive } = this.session.configuration.options;

    return this.isFull && (holder ? ['terminal', 'background'].includes(holder.kind) : interactive === true);
  }

  keys(): string[] {
    for (const key of this.session.secrets.keys) {
      this.known.add(key);
    }

    return [...this.known];
  }

  readonly hide = (text: string): string => concealKeys(text, this.keys());

  /** The first prompt's start. It is hidden before it is cut, since half a secret would not be recognised. */
  fallbackTitle(): string | undefined {
    const prompt = this.isFull ? firstPromptOf(this.session.chat.history.prompts) : '';

    return fallbackTitle(this.hide(prompt)) || undefined;
  }

  noteQuestion({ callId, isSensitive }: ApprovalQuestion): void {
    if (isSensitive) {
      // A sub-agent's result does not have the name of its parent's call in front.
      this.sensitiveCalls.add(callId.slice(callId.lastIndexOf('/') + 1));
    }
  }

  showsProtected(result: ToolMessage): boolean {
    const { protectedPaths } = this.session.workspace;

    return (
      result.display?.isProtected === true ||
      this.sensitiveCalls.has(result.callId) ||
      versionsIn(result).some(({ path }) => protectedPaths.covers(path))
    );
  }
}
