import type { Feature, FeatureServices } from './feature.ts';

export function attemptsFeature(_services: FeatureServices): Feature {
  return {};
}
