import type { Feature, FeatureServices } from './feature.ts';

export function preferencesFeature(_services: FeatureServices): Feature {
  return {};
}
