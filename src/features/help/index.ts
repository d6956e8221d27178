import * as z from 'zod/mini';
import { type Tool, withoutEffects } from '../../agent/tool.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { optionalText } from '../../tools/parameters.ts';
import description from './get-banana-docs.md';

const schema = z.object({ topic: optionalText() });

const getBananaDocs: Tool<z.infer<typeof schema>> = {
  name: 'get_banana_docs',
  action: 'Read Manual',
  description,
  schema,
  prepare: ({ topic }) =>
    withoutEffects(topic ?? '', async () => ({ text: (await import('./manual.ts')).readManual(topic) })),
};

export function helpFeature(services: FeatureServices): Feature {
  return {
    services: { help: async () => (await import('./service.ts')).createService(services) },
    attach: (): ChatFeature => ({ tools: (): Tool[] => [getBananaDocs] }),
  };
}
