import type { Services } from '../../protocol/services/index.ts';
import type { ServiceContext } from './service.ts';

type Loader<Name extends keyof Services> = () => Promise<{
  createService(context: ServiceContext): Services[Name];
}>;

const LOADERS: { [Name in keyof Services]: Loader<Name> } = {
  chats: (): ReturnType<Loader<'chats'>> => import('../../features/chats/service.ts'),
  settings: (): ReturnType<Loader<'settings'>> => import('../../features/settings/service.ts'),
  memory: (): ReturnType<Loader<'memory'>> => import('../../features/memory/service.ts'),
  voice: (): ReturnType<Loader<'voice'>> => import('../../features/voice/service.ts'),
  help: (): ReturnType<Loader<'help'>> => import('../../features/help/service.ts'),
  tools: (): ReturnType<Loader<'tools'>> => import('../../features/client-tools/service.ts'),
  review: (): ReturnType<Loader<'review'>> => import('../../features/review/service.ts'),
};

export async function loadService<Name extends keyof Services>(
  name: Name,
  context: ServiceContext,
): Promise<Services[Name]> {
  return (await LOADERS[name]()).createService(context);
}
