/** Takes each further address that a fetch or a page leads to back to the policy. */

import { unescape as percentDecode } from 'node:querystring';
import type { UrlEffect } from '../../permissions/effects.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { ToolCallPart } from '../../protocol/messages.ts';
import { concealKnown } from '../secrets/concealment.ts';
import type { PreparedCall } from '../tool.ts';
import type { Turn } from '../turn.ts';
import { authorise } from './authorise.ts';

/** Throws if a URL or a query holds one of the user's secrets. Case is ignored, as a host name loses it. */
export function refuseKeys(text: string, keys: readonly string[]): void {
  const lowerKeys = keys.map((key) => key.toLowerCase());
  const spellings = [text, percentDecode(text), percentDecode(percentDecode(text))].map((spelling) =>
    spelling.toLowerCase(),
  );

  if (spellings.some((spelling) => concealKnown(spelling, lowerKeys) !== spelling)) {
    throw new Error("Not sent: this holds one of the user's API keys or secrets, which never go to the web.");
  }
}

export interface UrlGate {
  /** Throws, in words for the model, unless the URL may be fetched. It may ask the user. */
  clear(effect: UrlEffect): Promise<void>;
  /** For a rendered page's own request. It never asks. */
  admits(effect: UrlEffect): Promise<boolean>;
  restsOnName(effect: UrlEffect): boolean;
  refuseKeys(text: string): void;
}

export function gateFor(turn: Turn, call: ToolCallPart, prepared: PreparedCall, title: string): UrlGate {
  return {
    async clear(effect): Promise<void> {
      try {
        await authorise(turn, call, { ...prepared, effects: [effect] }, { title, subject: effect.url });
      } catch (error) {
        throw new Error(`This leads to ${effect.resolvesTo ?? effect.url}. ${messageOf(error)}`);
      }
    },

    async admits(effect): Promise<boolean> {
      const verdicts = await turn.policy.judge(call.name, [effect], turn.signal);

      return verdicts.every(({ kind }) => kind === 'allow');
    },

    restsOnName: (effect) => turn.policy.restsOnName(effect),
    refuseKeys: (text) => refuseKeys(text, turn.keys),
  };
}
