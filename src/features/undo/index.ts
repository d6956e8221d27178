import type { Command } from '../../engine/command.ts';
import type { Feature } from '../../engine/feature.ts';

const DESCRIPTIONS = [
  ['undo', "Take back the latest turn's changes to files"],
  ['redo', 'Bring back what was last undone'],
  ['rewind', 'Go back to before a message: files, conversation or both'],
] as const;

const COMMANDS: readonly Command[] = DESCRIPTIONS.map(([name, description]) => ({
  name: `/${name}`,
  description,
  betweenTurns: true,
  run: async (context) => (await import('./in-chat.ts'))[name](context),
}));

export function undoFeature(): Feature {
  return { commands: async () => COMMANDS };
}

/** For `banana undo`. */
export const loadUndoLatest = (): Promise<typeof import('./latest.ts')> => import('./latest.ts');
