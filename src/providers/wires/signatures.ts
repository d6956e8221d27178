/** Signatures, kept in a part's `opaque`, which a model wants back with what it wrote. */
import type { AssistantMessage, ToolCallPart } from '../../protocol/messages.ts';

/** What Google documents for a call that Gemini did not make. */
const FOREIGN_SIGNATURE = 'skip_thought_signature_validator';

export function signatureOf(opaque: unknown): string | undefined {
  const { signature } = Object(opaque);

  return typeof signature === 'string' && signature ? signature : undefined;
}

/** From version 3, Gemini refuses a turn whose first call is unsigned. */
export function callSignature(call: ToolCallPart, turn: AssistantMessage['content']): string | undefined {
  const isFirst = call === turn.find((part) => part.type === 'tool_call');

  return signatureOf(call.opaque) ?? (isFirst ? FOREIGN_SIGNATURE : undefined);
}
