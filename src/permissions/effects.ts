/** What a call would do, declared before it runs. Paths are absolute, with symlinks resolved. */
export type Effect =
  /** A file, or everything below a directory. */
  | { kind: 'read'; path: string }
  | { kind: 'write'; path: string }
  /** `outsideSandbox` is the model's request to run unconfined, which only a person can grant. */
  | { kind: 'command'; command: string; cwd: string; outsideSandbox?: boolean }
  /** Keys typed into a terminal that `command` started. */
  | { kind: 'terminal_input'; sessionId: string; command: string; input: string }
  | UrlEffect
  | UndeclaredEffect;

/** Whatever a tool from outside does, which it does not declare. */
export interface UndeclaredEffect {
  kind: 'undeclared';
  tool: string;
  /** For an MCP tool: `mcp__<server>__<tool>`, by which rules and hooks may also name it. */
  fullName?: string;
  source: string;
  /** Only its maker's word. */
  readOnly?: boolean;
}

/** A request to an HTTP or HTTPS address. */
export interface UrlEffect {
  kind: 'url';
  url: string;
  /** The page that redirects there. */
  redirectedFrom?: string;
  /** The rendered page that asks for it. Nobody is asked about these: they are allowed or refused. */
  loadedBy?: string;
  /** The address that DNS gave, where that is not what the name suggests. */
  resolvesTo?: string;
  /** The browser was cleared for this host before, so only a deny rule can stand in the way. */
  wasCleared?: boolean;
}

/** Typing into a terminal counts, since a shell or an interpreter may be listening. */
export function runsCommand(effect: Effect): effect is Extract<Effect, { command: string }> {
  return effect.kind === 'command' || effect.kind === 'terminal_input';
}
