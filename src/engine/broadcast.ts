import type { EngineEvent } from '../protocol/events.ts';

type Listener = (event: EngineEvent) => void;

/** Delivers every event to every listener in the same order, even when a listener causes the next one. */
export class Broadcast {
  private readonly listeners = new Set<Listener>();
  private readonly queue: { event: EngineEvent; audience: Listener[] }[] = [];
  private delivering = false;

  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);

    return (): void => void this.listeners.delete(listener);
  }

  readonly emit = (event: EngineEvent): void => {
    this.queue.push({ event, audience: [...this.listeners] });

    if (this.delivering) {
      return;
    }

    this.delivering = true;

    try {
      for (let next = this.queue.shift(); next; next = this.queue.shift()) {
        for (const listener of next.audience) {
          listener(next.event);
        }
      }
    } finally {
      this.delivering = false;
    }
  };
}
