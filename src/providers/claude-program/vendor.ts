import type { Vendor } from '../provider.ts';

/** The user's own signed-in `claude`. It resolves these model names to the newest of each family. */
export const CLAUDE_PROGRAM: Vendor = {
  id: 'claude-cli',
  name: 'Claude (your claude program)',
  aliases: ['anthropic-cli'],
  wire: 'own',
  load: () => import('./adapter.ts'),
  needsKey: false,
  models: ['opus', 'sonnet', 'haiku'],
  guardModel: 'haiku',
};
