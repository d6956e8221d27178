/** An MCP server, as a front end lists it. */
export interface ServerStatus {
  name: string;
  /** Its command or URL, without the values of variables. */
  target: string;
  state: 'connecting' | 'connected' | 'needs-sign-in' | 'failed' | 'disabled';
  error?: string;
  /** What it offers that cannot be used. */
  problems: string[];
  /** The end of its error output. */
  stderr: string;
  /** By the server's own names. */
  tools: string[];
  prompts: number;
  resources: number;
}
