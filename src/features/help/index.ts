import type { Tool } from '../../agent/tool.ts';
import { getBananaDocs } from './get-banana-docs.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';

export function helpFeature(_services: FeatureServices): Feature {
  return { attach: (): ChatFeature => ({ tools: (): Tool[] => [getBananaDocs] }) };
}
