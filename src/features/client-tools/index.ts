/** What a front end supplies to a chat: its own tools, its pace, and its unsaved buffers. */
import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { HostTool } from '../../protocol/client/options.ts';

function toolOf({ name, description, parameters, run }: HostTool): Tool<Record<string, unknown>> {
  return {
    name,
    action: 'Client Tool',
    description,
    parameters,
    schema: z.record(z.string(), z.unknown()),
    prepare: async (args, { workspace }): Promise<PreparedCall> => ({
      effects: [{ kind: 'undeclared', tool: name, source: 'the client' }],
      preview: { subject: name, details: JSON.stringify(args, null, 2) },
      async run({ callId, signal }): Promise<ToolOutput> {
        const { OutputCapture } = await import('../../workspace/processes/output-capture.ts');
        const capture = new OutputCapture(workspace.scratchDirectory);

        capture.add(Buffer.from(await run(callId, args, signal)));

        return { text: capture.finish() };
      },
    }),
  };
}

export function clientToolsFeature(services: FeatureServices): Feature {
  const { configuration } = services;

  const { hostTools, whenRead, readBuffer } = configuration.options;
  const buffers =
    readBuffer && import('./unsaved-buffers.ts').then(({ UnsavedBuffers }) => new UnsavedBuffers(readBuffer));

  return {
    services: { tools: async () => (await import('./service.ts')).createService(services) },
    attach: (session): ChatFeature => ({
      tools: () => hostTools?.(session.root.chat.id).map(toolOf) ?? [],
      beforeStep: (turn) => whenRead?.(turn.signal),
      beforeCall: async (turn, call) => (await buffers)?.refuseWrite(turn, call),
      afterCall: async (turn, call, output) => (await buffers)?.addEdits(turn, call, output) ?? output,
    }),
  };
}
