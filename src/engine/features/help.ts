import type { Feature, FeatureServices } from './feature.ts';

export function helpFeature(_services: FeatureServices): Feature {
  return {};
}
