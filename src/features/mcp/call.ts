/** One call of a server's tool, by whichever route the model made it. */
import type { CallToolResult, Progress } from '@modelcontextprotocol/client';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import { OutputCapture } from '../../workspace/processes/output-capture.ts';
import type { NamedTool } from './catalogue.ts';
import { readResult } from './content.ts';

function progressLine({ progress, total, message }: Progress): string {
  return `${[total ? `${progress}/${total}` : progress, message].filter((part) => part !== undefined).join(' ')}\n`;
}

function send(
  { server, tool }: NamedTool,
  args: Record<string, unknown>,
  context: RunContext,
): Promise<CallToolResult> {
  // Given a definition with no output schema, the SDK does not refuse a result for its shape.
  const toolDefinition = { name: tool.name, inputSchema: { ...tool.parameters, type: 'object' as const } };
  const onprogress = (progress: Progress): void => context.onOutput(server.conceal(progressLine(progress)));

  return server.request(context, (client, options) =>
    client.callTool({ name: tool.name, arguments: args }, { ...options, toolDefinition, onprogress }),
  );
}

export function prepareCall(
  named: NamedTool,
  args: Record<string, unknown>,
  scratchDirectory: string,
): PreparedCall {
  const { name, server, tool } = named;

  return {
    effects: [
      {
        kind: 'undeclared',
        tool: name,
        source: `the MCP server ${server.name}`,
        readOnly: tool.readOnly,
        fullName: `mcp__${server.name}__${tool.name}`,
      },
    ],
    preview: { subject: `${server.name}: ${tool.name}`, details: JSON.stringify(args, null, 2) },
    async run(context): Promise<ToolOutput> {
      const result = await send(named, args, context);
      const { text, images } = readResult(result);
      const capture = new OutputCapture(scratchDirectory);

      capture.add(Buffer.from(server.conceal(text)));

      return { text: capture.finish(), images, isError: result.isError };
    },
  };
}
