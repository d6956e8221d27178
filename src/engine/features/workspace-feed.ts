import type { Feature, FeatureServices } from './feature.ts';

export function workspaceFeedFeature(_services: FeatureServices): Feature {
  return {};
}
