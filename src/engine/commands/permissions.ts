import type { CommandResult } from '../../protocol/client.ts';
import type { Command, CommandContext } from './command.ts';

const yolo: Command = {
  name: '/yolo',
  description: 'Turn permission prompts off or on, for this run',
  run({ session: { stance } }: CommandContext): CommandResult {
    stance.yolo = !stance.yolo;

    return {
      text: stance.yolo ? 'YOLO is on: calls run without asking. Deny rules still hold.' : 'YOLO is off.',
    };
  },
};

export const PERMISSION_COMMANDS: readonly Command[] = [yolo];
