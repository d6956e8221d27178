/**
 * The bridge to the Android shell, which hosts this app in a WebView and has no Web Push. Only strings cross it.
 * The page holds the keys and the connection; the shell only shows notifications and reports taps on them.
 */

/** What the shell puts at `window.BananaShell`, with `addJavascriptInterface`, before the page loads. */
export interface Shell {
  /** `window.bananaPage` is in place. The shell holds back taps from the start of a page load until this call. */
  ready(): void;

  /**
   * Shows a notification, or replaces the one with the same `id`, which is opaque. `title` and `body` are plain
   * text. It has Approve only when `approvable`, which means that `body` shows all that would be approved, so
   * the shell must show `body` whole. It always has Deny.
   */
  showRequest(id: string, title: string, body: string, approvable: boolean): void;

  /** Like `showRequest`, with no buttons. A package that is older than the relay's page may lack it. */
  showNews?(id: string, title: string, body: string): void;

  /** Closes either kind of notification, if it is there. The shell closes all of them itself when a page load starts. */
  closeRequest(id: string): void;

  /** Asks the user for another relay's address, and loads the app from there. */
  changeRelay(): void;
}

/** `open` is a tap on the notification itself, for which the shell also comes to the front. */
export type Tap = 'approve' | 'deny' | 'open';

/** What the page puts at `window.bananaPage`, for the shell's `evaluateJavascript`. */
export interface Page {
  /** The page ignores an `id` that no longer waits. It calls `closeRequest` once the request is settled. */
  onTap(id: string, tap: Tap): void;
}

declare global {
  interface Window {
    BananaShell?: Shell;
    bananaPage?: Page;
  }
}

/** Joins the page to the shell. In a browser there is none. */
export function joinShell(page: Page): Shell | undefined {
  const shell = window.BananaShell;

  if (shell) {
    window.bananaPage = page;
    shell.ready();
  }

  return shell;
}
