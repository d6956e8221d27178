import type { Feature, FeatureServices } from './feature.ts';

export function imagesFeature(_services: FeatureServices): Feature {
  return {};
}
