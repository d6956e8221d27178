import type { Feature, FeatureServices } from './feature.ts';

export function skillsFeature(_services: FeatureServices): Feature {
  return {};
}
