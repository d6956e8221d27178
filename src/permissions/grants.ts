/** What the user has allowed from a prompt, for this chat or for good. */

import type { ProjectGrant } from '../config/project-grants.ts';
import type { Say } from '../i18n/language.ts';

export type Grant =
  | ProjectGrant
  /** Given by a person who was told of the protected path that the line reaches. */
  | { kind: 'command'; command: string; cwd: string; opensProtected: true }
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

export function describeGrant(grant: Grant, say: Say): string {
  switch (grant.kind) {
    case 'prefix':
      return say('commands that start with "{0}"', grant.prefix);
    case 'command':
      return say('exactly the command {0}', grant.command);
    case 'tool':
      return say('the tool {0}', grant.name);
    case 'edits':
      return say('changing files in the workspace');
    case 'read':
      return say('reading {0}', grant.path);
    case 'terminal':
      return say('typing into the terminal {0}', grant.sessionId);
    case 'host':
      return say('fetching from {0}', grant.host);
  }
}

export function describeGrants(grants: readonly Grant[], say: Say): string {
  return grants.map((grant) => describeGrant(grant, say)).join(`, ${say('and')} `);
}
