import type { Turn } from '../../agent/turn.ts';
import type { BrowserPlaces } from './browser-runtime.ts';
import type { KeptPages } from './pages.ts';

/** What the web tools know of the chat that they serve. */
export interface WebChat {
  /** The one that is running. */
  turn(): Turn;
  pages: KeptPages;
  /** Undefined unless pages are to be rendered. */
  browserPlaces(): BrowserPlaces | undefined;
}
