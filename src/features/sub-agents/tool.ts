/** The tool that starts a sub-agent, and the roles that are built in. */

import * as z from 'zod/mini';
import type { PreparedCall, RunContext, Tool, ToolOutput } from '../../agent/tool.ts';
import { optionalText } from '../../tools/parameters.ts';
import coder from './coder.md';
import description from './delegate-task.md';
import generalist from './generalist.md';
import researcher from './researcher.md';
import reviewer from './reviewer.md';

const MAX_SUBJECT_CHARACTERS = 200;

export interface Role {
  name: string;
  /** Tells the delegating model when to choose it. */
  description: string;
  instructions: string;
  readOnly: boolean;
  /** `model` or `provider/model`. */
  model?: string;
  /** Absent means all. */
  tools?: string[];
  /** Taken away from `tools`. */
  withheld?: string[];
}

const DEFAULT_ROLE = 'generalist';

export const BUILT_IN_ROLES: readonly Role[] = [
  { name: 'researcher', description: 'read-only', instructions: researcher, readOnly: true },
  { name: 'coder', description: '', instructions: coder, readOnly: false },
  { name: 'reviewer', description: 'read-only; finds bugs', instructions: reviewer, readOnly: true },
  { name: DEFAULT_ROLE, description: 'default', instructions: generalist, readOnly: false },
];

export interface Delegation {
  role: Role;
  task: string;
  contextFiles: string[];
}

interface DelegationArguments {
  task: string;
  agentType?: string;
  contextFiles?: string[];
}

/** The call needs no consent, because each call of the sub-agent is judged by itself. */
export function delegateTask(
  roles: readonly Role[],
  delegate: (delegation: Delegation, context: RunContext) => Promise<ToolOutput>,
): Tool<DelegationArguments> {
  const list = roles.map((role) => role.name + (role.description && ` (${role.description})`)).join(', ');

  return {
    name: 'delegate_task',
    action: 'Delegate Task',
    description,
    schema: z.object({
      task: z.string().check(z.refine((task) => task.trim() !== '', 'Give a task')),
      agentType: optionalText().check(z.describe(list)),
      contextFiles: z.optional(
        z.pipe(
          z.transform((files) => files ?? []),
          z.array(z.string()),
        ),
      ),
    }),

    async prepare({ task, agentType = DEFAULT_ROLE, contextFiles = [] }): Promise<PreparedCall> {
      const role = roles.find(({ name }) => name === agentType.trim().toLowerCase());

      if (!role) {
        throw new Error(`Not run: there is no agentType "${agentType}". The types are: ${list}.`);
      }

      return {
        effects: [],
        concurrent: role.readOnly,
        preview: {
          subject: `${role.name}: ${task.replace(/\s+/g, ' ').trim().slice(0, MAX_SUBJECT_CHARACTERS)}`,
        },
        run: (context: RunContext): Promise<ToolOutput> => delegate({ role, task, contextFiles }, context),
      };
    },
  };
}
