import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Ask } from '../../protocol/questions.ts';

/** What each step of set-up works with. A step resolves to undefined when the user backs out of it. */
export interface SetupContext {
  configuration: Configuration;
  ask: Ask;
  emit(event: TurnEvent): void;
  signal: AbortSignal;
}
