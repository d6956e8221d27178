import type { Feature, FeatureServices } from './feature.ts';

export function criticFeature(_services: FeatureServices): Feature {
  return {};
}
