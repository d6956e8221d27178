import type { Tool } from '../../agent/tool.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { getBananaDocs } from './get-banana-docs.ts';

export function helpFeature(services: FeatureServices): Feature {
  return {
    services: { help: async () => (await import('./service.ts')).createService(services) },
    attach: (): ChatFeature => ({ tools: (): Tool[] => [getBananaDocs] }),
  };
}
