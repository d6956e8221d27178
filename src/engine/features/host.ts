import type { Feature, FeatureServices } from './feature.ts';

export function hostFeature(_services: FeatureServices): Feature {
  return {};
}
