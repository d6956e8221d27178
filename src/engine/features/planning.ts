import type { Feature, FeatureServices } from './feature.ts';

export function planningFeature(_services: FeatureServices): Feature {
  return {};
}
