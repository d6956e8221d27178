import type { Feature, FeatureServices } from './feature.ts';

export function instructionsFeature(_services: FeatureServices): Feature {
  return {};
}
