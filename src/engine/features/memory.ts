import type { Feature, FeatureServices } from './feature.ts';

export function memoryFeature(_services: FeatureServices): Feature {
  return {};
}
