import type { Vendor } from '../provider.ts';
import { RECOMMENDED_MODELS } from './recommendations.ts';

export const EMBEDDED: Vendor = {
  id: 'local',
  name: 'Local model',
  wire: 'own',
  load: () => import('./adapter.ts'),
  needsKey: false,
  isLocal: true,
  isEmbedded: true,
  models: RECOMMENDED_MODELS,
};
