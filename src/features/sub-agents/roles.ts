import coder from './coder.md';
import generalist from './generalist.md';
import researcher from './researcher.md';
import reviewer from './reviewer.md';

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
}

export const DEFAULT_ROLE = 'generalist';

export const BUILT_IN_ROLES: readonly Role[] = [
  { name: 'researcher', description: 'read-only', instructions: researcher, readOnly: true },
  { name: 'coder', description: '', instructions: coder, readOnly: false },
  { name: 'reviewer', description: 'read-only; finds bugs', instructions: reviewer, readOnly: true },
  { name: DEFAULT_ROLE, description: 'default', instructions: generalist, readOnly: false },
];
