/** A menu of switches, some of which need a warning to be accepted. */
import type { CommandContext } from '../../engine/command.ts';

export interface Toggle {
  id: string;
  label: string;
  isOn: boolean;
  /** Shown, and to be accepted, before the switch goes on. */
  warning?: string;
}

/** Resolves to the toggles that the user changed, in their new state. */
export async function askForToggles(
  { ask, say }: CommandContext,
  title: string,
  toggles: Toggle[],
): Promise<Toggle[]> {
  const options = toggles.map(({ id, label, isOn }) => ({ value: id, label, hint: id, checked: isOn }));
  const ticked = await ask({ kind: 'checklist', title, options });
  const changed: Toggle[] = [];

  for (const toggle of toggles) {
    const isOn = ticked?.includes(toggle.id) ?? toggle.isOn;
    const details = isOn ? toggle.warning : undefined;

    if (
      isOn !== toggle.isOn &&
      (!details || (await ask({ kind: 'confirm', title: say('Turn on {0}?', toggle.id), details })))
    ) {
      changed.push({ ...toggle, isOn });
    }
  }

  return changed;
}

export function describeToggles({ say }: CommandContext, changed: Toggle[]): string {
  const lines = changed.map(({ label, isOn }) => (isOn ? say('On: {0}', label) : say('Off: {0}', label)));

  return lines.join('\n') || say('Nothing was changed.');
}
