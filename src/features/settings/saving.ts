import type { Change } from '../../config/save.ts';
import type { CommandContext } from '../../engine/command.ts';

/** Saves to the user's file, and warns of each key that the project's file overrides. */
export async function saveAndWarn(context: CommandContext, changes: Change[]): Promise<void> {
  const { configuration, emit, say } = context;
  const { project } = configuration;

  if (changes.length === 0) {
    return;
  }

  await context.saveSettings(changes);

  for (const [[key = '']] of changes) {
    if (project && key in project.settings) {
      emit({
        type: 'notice',
        level: 'warning',
        text: say('In this folder, {0} decides "{1}".', project.path, key),
      });
    }
  }
}
