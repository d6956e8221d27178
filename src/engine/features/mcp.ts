import type { Feature, FeatureServices } from './feature.ts';

export function mcpFeature(_services: FeatureServices): Feature {
  return {};
}
