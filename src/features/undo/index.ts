import type { Command } from '../../engine/command.ts';
import type { Feature } from '../../engine/feature.ts';

const DESCRIPTIONS = [
  ['undo', "Take back the latest turn's changes to files"],
  ['redo', 'Bring back what was last undone'],
  ['diff', "Show the latest turn's changes; /diff all shows the chat's"],
  ['rewind', 'Go back to before a message: files, conversation or both'],
] as const;

const COMMANDS: readonly Command[] = DESCRIPTIONS.map(([name, description]) => ({
  name: `/${name}`,
  description,
  betweenTurns: true,
  run: async (context, argument) => (await import('./in-chat.ts'))[name](context, argument),
}));

export function undoFeature(): Feature {
  return { commands: async () => COMMANDS };
}

/** For `banana undo`. */
export const loadUndoLatest = (): Promise<typeof import('./latest.ts')> => import('./latest.ts');
