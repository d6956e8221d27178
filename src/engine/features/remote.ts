import type { Feature, FeatureServices } from './feature.ts';

export function remoteFeature(_services: FeatureServices): Feature {
  return {};
}
