import type { Tool } from '../../agent/tool.ts';
import { getBananaDocs } from '../../extensions/help/get-banana-docs.ts';
import type { ChatFeature, Feature, FeatureServices } from './feature.ts';

export function helpFeature(_services: FeatureServices): Feature {
  return { attach: (): ChatFeature => ({ tools: (): Tool[] => [getBananaDocs] }) };
}
