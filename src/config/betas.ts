import type { Settings } from './settings.ts';

export const BETAS = [
  'duck_duck_go',
  'duck_duck_go_scrape',
  'delegate_task',
  'mcp_support',
  'clean_command',
] as const;
export type Beta = (typeof BETAS)[number];

const ON_BY_DEFAULT: readonly Beta[] = ['delegate_task', 'mcp_support', 'clean_command'];

export function isBetaOn({ betaTools }: Settings, beta: Beta): boolean {
  return (betaTools ?? ON_BY_DEFAULT).includes(beta);
}
