import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Draft, Feature, FeatureServices } from '../../engine/feature.ts';
import type { Suggestion } from '../../protocol/chat.ts';
import type { PathIndex } from './suggest.ts';

export function mentionsFeature({ mentionResolvers }: Pick<FeatureServices, 'mentionResolvers'>): Feature {
  const indexes = new WeakMap<ChatContext, PathIndex>();

  async function suggest(session: ChatContext, query: string): Promise<Suggestion[]> {
    const { PathIndex, suggestPaths } = await import('./suggest.ts');
    const index = indexes.get(session) ?? new PathIndex(session.workspace);

    indexes.set(session, index);

    return suggestPaths(session.workspace, index, query);
  }

  function attach(session: ChatContext): ChatFeature {
    const forgetPaths = (): void => indexes.get(session)?.forget();

    return {
      async reviseDraft(turn, draft): Promise<Draft> {
        const { files = [] } = draft;
        const typed = draft.literal ? '' : (draft.typed ?? draft.text);

        if (files.length === 0 && !typed.includes('@')) {
          return draft;
        }

        const { attachMentions } = await import('./attach.ts');
        const attachments = await attachMentions(typed, files, {
          turn,
          seesImages: session.models.active.info.images !== false,
          resolvers: mentionResolvers(),
        });

        return { ...draft, attachments: [...draft.attachments, ...attachments] };
      },
      afterTurn: forgetPaths,
      close: forgetPaths,
    };
  }

  return { suggest, attach };
}
