/**
 * Offers our tools to `claude` as an MCP server. The messages travel over the program's own standard input
 * and output, so there is no port, socket or token for anything else to find. Only the MCP library's types
 * are used: its code would add 40 KB of shared zod to every start of Banana, for three methods.
 */
import type { CallToolResult, InitializeResult, ListToolsResult } from '@modelcontextprotocol/server';
import type { ToolMessage, ToolSpec } from '../../protocol/messages.ts';
import type { McpMessage } from './lines.ts';

export const BRIDGE_NAME = 'banana';

/** The most that `claude` can be told to pass on whole. */
export const MAX_TEXT_CHARACTERS = 500_000;

const METHOD_NOT_FOUND = -32_601;

/** A version of `claude` that ignores the switch for plain names puts the server's name first. */
export function ownName(name: string): string {
  return name.replace(new RegExp(`^mcp__${BRIDGE_NAME}__`), '');
}

/**
 * The program asks for one result at a time, and may ask for the first before the reply has ended. So
 * either the question or the result may come first.
 */
export class Bridge {
  readonly #held = new Map<string, (result: CallToolResult) => void>();
  readonly #ready = new Map<string, CallToolResult>();
  readonly #delivered = new Set<string>();

  constructor(private readonly tools: readonly ToolSpec[]) {}

  /** Resolves to the JSON-RPC response. For a call, that is once `supply` has brought its result. */
  async answer(message: McpMessage): Promise<object> {
    const result = await this.#resultOf(message);
    const error = { code: METHOD_NOT_FOUND, message: `${message.method} is not supported` };

    return { jsonrpc: '2.0', id: message.id ?? 0, ...(result ? { result } : { error }) };
  }

  supply({ callId, content, isError }: ToolMessage): void {
    this.#ready.set(callId, {
      isError,
      content: content.map((part) =>
        part.type === 'text' ? part : { type: 'image', mimeType: part.mimeType, data: part.base64 },
      ),
    });
    this.#deliver(callId);
  }

  hasDelivered(callId: string): boolean {
    return this.#delivered.has(callId);
  }

  #deliver(callId: string): void {
    const resolve = this.#held.get(callId);
    const result = this.#ready.get(callId);

    if (resolve && result) {
      this.#held.delete(callId);
      this.#ready.delete(callId);
      this.#delivered.add(callId);
      resolve(result);
    }
  }

  #hold(callId: string): Promise<CallToolResult> {
    return new Promise((resolve) => {
      this.#held.set(callId, resolve);
      this.#deliver(callId);
    });
  }

  #resultOf({ id, method, params }: McpMessage): object | undefined {
    const callId = params?._meta?.['claudecode/toolUseId'];

    switch (method) {
      case 'initialize':
        return {
          protocolVersion: params?.protocolVersion ?? '',
          capabilities: { tools: {} },
          serverInfo: { name: BRIDGE_NAME, version: '1' },
        } satisfies InitializeResult;
      case 'tools/list':
        return {
          tools: this.tools.map(({ name, description, parameters }) => ({
            name,
            description,
            inputSchema: { ...parameters, type: 'object' },
            _meta: { 'anthropic/alwaysLoad': true, 'anthropic/maxResultSizeChars': MAX_TEXT_CHARACTERS },
          })),
        } satisfies ListToolsResult;
      case 'tools/call':
        return callId === undefined ? undefined : this.#hold(callId);
      default:
        // The program waits for an answer to a notification too.
        return id === undefined || method === 'ping' ? {} : undefined;
    }
  }
}
