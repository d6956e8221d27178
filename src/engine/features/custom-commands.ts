import type { Feature, FeatureServices } from './feature.ts';

export function customCommandsFeature(_services: FeatureServices): Feature {
  return {};
}
