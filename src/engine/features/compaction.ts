import type { Feature, FeatureServices } from './feature.ts';

export function compactionFeature(_services: FeatureServices): Feature {
  return {};
}
