import type { Feature, FeatureServices } from './feature.ts';

export function pluginsFeature(_services: FeatureServices): Feature {
  return {};
}
