export interface HelpService {
  /** The workspace's `BANANA.md`, else the manual's overview. */
  docs(): Promise<string>;
}
