import type { Feature, FeatureServices } from './feature.ts';

export function diagnosticsFeature(_services: FeatureServices): Feature {
  return {};
}
