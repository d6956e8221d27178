/** The settings that the first run asks about once the model works. Enter takes the recommended answer. */
import type { Change } from '../../config/save.ts';
import type { Option } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { SetupContext } from './context.ts';

/** A setting that is already made is not asked about, and Esc leaves it unset. */
async function askForFlag(
  { configuration, ask }: SetupContext,
  key: 'useExtendedCache' | 'useBananaGuard',
  title: string,
  options: Option[],
): Promise<Change[]> {
  const answer =
    configuration.settings[key] === undefined ? await ask({ kind: 'select', title, options }) : null;

  return answer === null ? [] : [[[key], answer === 'on']];
}

export async function askLastQuestions(context: SetupContext, vendor: Vendor): Promise<Change[]> {
  const { say } = context.configuration;
  const cache =
    vendor.id === 'claude'
      ? await askForFlag(context, 'useExtendedCache', say("How long should Claude's cache last?"), [
          { value: 'off', label: say('5 minutes'), hint: say('cheapest while you work steadily') },
          { value: 'on', label: say('1 hour'), hint: say('dearer to write, cheaper after a pause') },
        ])
      : [];
  const guard = await askForFlag(context, 'useBananaGuard', say('Let Guard approve safe actions for you?'), [
    {
      value: 'on',
      label: say('Yes (recommended)'),
      hint: say('edits in this folder and routine commands just run'),
    },
    { value: 'off', label: say('No'), hint: say('ask me before every edit and command') },
  ]);

  return [...cache, ...guard];
}
