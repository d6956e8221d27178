import type { Feature, FeatureServices } from './feature.ts';

export function chatsFeature(_services: FeatureServices): Feature {
  return {};
}
