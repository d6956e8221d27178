import type { Feature, FeatureServices } from './feature.ts';

export function hooksFeature(_services: FeatureServices): Feature {
  return {};
}
