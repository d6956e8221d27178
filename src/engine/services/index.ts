import type { Services } from '../../protocol/services/index.ts';
import type { ServiceContext } from './service.ts';

type Loader<Name extends keyof Services> = () => Promise<{
  createService(context: ServiceContext): Services[Name];
}>;

const LOADERS: { [Name in keyof Services]: Loader<Name> } = {
  chats: (): ReturnType<Loader<'chats'>> => import('./chats.ts'),
  settings: (): ReturnType<Loader<'settings'>> => import('./settings.ts'),
  memory: (): ReturnType<Loader<'memory'>> => import('./memory.ts'),
  voice: (): ReturnType<Loader<'voice'>> => import('./voice.ts'),
  help: (): ReturnType<Loader<'help'>> => import('./help.ts'),
  tools: (): ReturnType<Loader<'tools'>> => import('./tools.ts'),
  review: (): ReturnType<Loader<'review'>> => import('./review.ts'),
};

export async function loadService<Name extends keyof Services>(
  name: Name,
  context: ServiceContext,
): Promise<Services[Name]> {
  return (await LOADERS[name]()).createService(context);
}
