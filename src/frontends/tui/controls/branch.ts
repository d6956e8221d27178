import type { Client } from '../../../protocol/client/client.ts';

const FRESH_MS = 3000;

/** The workspace's branch. It is asked for only when something happens, so an idle chat runs nothing. */
export class Branch {
  name: string | undefined;

  private askedAt = 0;

  constructor(
    private readonly client: Client,
    private readonly redraw: () => void,
  ) {}

  refresh(chatId: string | undefined): void {
    if (chatId === undefined) {
      return;
    }

    const askedAt = Date.now();

    this.askedAt = askedAt;

    // An external engine has no such request, and a machine may have no git.
    void this.client
      .request('git.branch', { chatId })
      .catch(() => null)
      .then((name) => {
        if (this.askedAt === askedAt && (name ?? undefined) !== this.name) {
          this.name = name ?? undefined;
          this.redraw();
        }
      });
  }

  refreshIfStale(chatId: string | undefined): void {
    if (Date.now() - this.askedAt > FRESH_MS) {
      this.refresh(chatId);
    }
  }
}
