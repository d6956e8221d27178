import type { Feature, FeatureServices } from './feature.ts';

export function webFeature(_services: FeatureServices): Feature {
  return {};
}
