import type { Feature, FeatureServices } from './feature.ts';

export function mentionsFeature(_services: FeatureServices): Feature {
  return {};
}
