/** Runs the user's hooks, ours and those written for Claude Code. A chat with none loads no more than this. */

import { setImmediate } from 'node:timers/promises';
import { HOOK_EVENTS } from '../../config/hook-settings.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { ChatHooks } from './chat-hooks.ts';

export function hooksFeature(services: Pick<FeatureServices, 'configuration' | 'client'>): Feature {
  const { configuration } = services;
  let lastEnd: Promise<unknown> | undefined;

  function attach(session: ChatContext): ChatFeature {
    let loading: Promise<ChatHooks> | undefined;

    function hooks(): Promise<ChatHooks> | undefined {
      if (HOOK_EVENTS.some((event) => configuration.hooksFor(event).length > 0)) {
        loading ??= import('./chat-hooks.ts').then(({ ChatHooks }) => new ChatHooks(session, services));
      }

      return loading;
    }

    if (!session.parent) {
      const isResumed = session.chat.history.messages.length > 0;
      const source = session.followsClear ? 'clear' : isResumed ? 'resume' : 'startup';

      // A chat is opened just before the one that it replaces is closed, whose hooks should run first.
      void hooks()?.then((loaded) =>
        loaded.start(
          source,
          setImmediate().then(() => lastEnd),
        ),
      );
    }

    const beforeEnd: ChatFeature['beforeEnd'] = async (turn, reply) =>
      (await hooks())?.beforeEnd(turn, reply) ?? false;

    return {
      screenPrompt: async (turn, prompt) => (await hooks())?.screenPrompt(turn, prompt) ?? [],
      beforeStep: async (turn) => (await hooks())?.beforeStep(turn),
      reviseCall: async (turn, call) => (await hooks())?.tools.revise(turn, call),
      beforeCall: async (turn, call) => (await hooks())?.tools.before(turn, call),
      afterCall: async (turn, call, output) => (await hooks())?.tools.after(turn, call, output) ?? output,
      beforeEnd,
      beforeChildEnd: beforeEnd,
      beforeSummary: async (turn, request) => (await hooks())?.beforeSummary(turn, request),
      afterSummary: async (turn) => (session.parent ? undefined : (await hooks())?.afterSummary(turn)),

      async close(replacedBy): Promise<void> {
        const reason = replacedBy ?? (configuration.options.interactive ? 'prompt_input_exit' : 'other');

        if (!session.parent) {
          lastEnd = loading?.then((loaded) => loaded.end(reason));
          await lastEnd;
        }

        await (await loading)?.close();
      },
    };
  }

  return { attach };
}
