/** Runs UltraMemory while it is switched on. While it is off there is no timer, and none of its code loads. */

import type { ChatContext } from '../../engine/chat-context.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { MemoryFile } from './store.ts';
import type { UltraMemory } from './ultra-memory.ts';

const INTERVAL_MS = 60_000;

export class UltraMemorySchedule {
  /** The chats that are open in this process, and so can only be written through their sessions. */
  readonly sessions = new Set<ChatContext>();

  private timer: NodeJS.Timeout | undefined;
  private job: UltraMemory | undefined;
  /** Whether it has been off in this run, so that being on is news. */
  private wasOff = false;

  constructor(
    private readonly services: FeatureServices,
    private readonly file: MemoryFile,
  ) {}

  async followSettings(): Promise<void> {
    const { settings, options } = this.services.configuration;

    if (!settings.useUltraMemory || settings.useMemory === false || !options.interactive) {
      this.wasOff = true;
      await this.stop();
    } else if (!this.timer) {
      this.timer = setInterval(() => void this.startRound(), INTERVAL_MS).unref();

      if (this.wasOff || Number.isNaN(Date.parse(settings.ultraMemoryEnabledAt ?? ''))) {
        await this.markEnabled();
      }
    }
  }

  async leave(session: ChatContext): Promise<void> {
    this.sessions.delete(session);
    await this.job?.letGoOf(session);
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.job?.stopRound();
  }

  private async markEnabled(): Promise<void> {
    const { configuration, emit } = this.services;

    await configuration
      .save([[['ultraMemoryEnabledAt'], new Date().toISOString()]])
      .catch((error) => emit({ type: 'notice', level: 'warning', text: messageOf(error) }));
  }

  private async startRound(): Promise<void> {
    const { UltraMemory } = await import('./ultra-memory.ts');

    if (this.timer) {
      this.job ??= new UltraMemory(this.services, this.file, this.sessions);
      this.job.startRound();
    }
  }
}
