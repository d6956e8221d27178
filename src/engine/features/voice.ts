import type { Feature, FeatureServices } from './feature.ts';

export function voiceFeature(_services: FeatureServices): Feature {
  return {};
}
