/** What the user has allowed from a prompt, for this chat or for good. */
import type { ProjectGrant } from '../config/project-grants.ts';

export type Grant =
  | ProjectGrant
  | { kind: 'tool'; name: string }
  | { kind: 'edits' }
  | { kind: 'read'; path: string }
  | { kind: 'terminal'; sessionId: string }
  /** With its port, unless that is the scheme's own. */
  | { kind: 'host'; host: string };

/** The grants that outlast the chat. */
export interface GrantStore {
  read(): Promise<ProjectGrant[]>;
  add(grants: ProjectGrant[]): Promise<void>;
}

export function describeGrant(grant: Grant): string {
  switch (grant.kind) {
    case 'prefix':
      return `commands that start with "${grant.prefix}"`;
    case 'command':
      return `exactly the command ${grant.command}`;
    case 'tool':
      return `the tool ${grant.name}`;
    case 'edits':
      return 'changing files in the workspace';
    case 'read':
      return `reading ${grant.path}`;
    case 'terminal':
      return `typing into the terminal ${grant.sessionId}`;
    case 'host':
      return `fetching from ${grant.host}`;
  }
}

export function describeGrants(grants: readonly Grant[]): string {
  return grants.map(describeGrant).join(', and ');
}
