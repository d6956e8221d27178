/** Chooses how a chat is written out for a model. */
import type { ChatWrapper, Library, Model } from './library.ts';

/** Each of the library's own formats has its own switch. */
const WITHOUT_THINKING = {
  qwen: { thoughts: 'discourage' },
  gemma4: { reasoning: false },
  seed: { thinkingBudget: 0 },
  harmony: { reasoningEffort: 'low' },
};

/** A template is switched only once it is known to match none of those formats, since the switch affects the match. */
function withoutThinking(library: Library, model: Model): ChatWrapper {
  const wrapper = library.resolveChatWrapper(model, { customWrapperSettings: WITHOUT_THINKING });

  return wrapper.wrapperName === 'JinjaTemplate'
    ? library.resolveChatWrapper(model, {
        type: 'jinjaTemplate',
        customWrapperSettings: { jinjaTemplate: { reasoning: false } },
      })
    : wrapper;
}

export function promptFormatOf(library: Library, model: Model, thinks: boolean): ChatWrapper {
  return thinks ? library.resolveChatWrapper(model) : withoutThinking(library, model);
}
