/** MCP over a program's standard streams. The SDK's own transport ends only its child, and only while we live. */
import { resolve } from 'node:path';
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../protocol/errors.ts';
import { type Companion, startCompanion } from '../../workspace/processes/companion.ts';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './failures.ts';
import type { ProgramTarget } from './settings.ts';
import type { McpContext } from './surroundings.ts';

export class ProgramTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it no longer runs, as a sentence. */
  ending: string | undefined;

  private readonly buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  private companion: Promise<Companion> | undefined;

  constructor(
    private readonly target: ProgramTarget,
    private readonly context: McpContext & { onStderr(text: string): void },
  ) {}

  async start(): Promise<void> {
    const { target } = this;
    const { root, env, onStderr } = this.context;

    this.companion = startCompanion({
      ...target,
      cwd: resolve(root, target.cwd),
      env: { ...env, ...target.env },
    });

    const { stdout, stderr, ended } = await this.companion.catch((error: unknown) => {
      this.ending = messageOf(error);

      throw error;
    });

    stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    stderr.setEncoding('utf8').on('data', onStderr);
    void ended.then((how) => {
      this.ending ??= `Its process ended with ${how}.`;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    (await this.companion)?.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    await (await this.companion?.catch(() => undefined))?.stop();
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      this.ending ??= TOO_LARGE;
      void this.close();
    }

    for (;;) {
      try {
        const message = this.buffer.readMessage();

        if (!message) {
          return;
        }

        this.onmessage?.(message);
      } catch {
        // Servers also print their logs here, some of them as JSON.
      }
    }
  }
}
