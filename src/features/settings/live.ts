/** The settings as they hold now, with what flags and the open chat have made of them. */
import type { Settings } from '../../config/settings.ts';
import { MODE_FLAGS } from '../../engine/configuration/configuration.ts';
import type { ModelChoice } from '../../engine/configuration/options.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { type Selection, selectModel } from '../../engine/models/selection.ts';
import type { Mode } from '../../protocol/chat.ts';

export async function currentSelection(context: FeatureServices): Promise<Selection | undefined> {
  const [session] = context.sessions.values();
  const chosen = session?.models.chosen;

  return chosen ? { ...chosen.endpoint.selection, model: chosen.model } : selectModel(context.configuration);
}

export function currentMode({
  sessions,
  configuration,
}: Pick<FeatureServices, 'sessions' | 'configuration'>): Mode {
  const [session] = sessions.values();

  return session?.permissionState.mode ?? configuration.startingMode();
}

/** What leads to the same selection, once the flags no longer count. */
export function choiceOf({
  vendor,
  model,
  baseUrl,
  baseUrlIsForThisRun,
  key,
  targetPort,
}: Selection): ModelChoice {
  const address = baseUrlIsForThisRun ? baseUrl : undefined;

  return { provider: vendor.id, model, baseUrl: address, apiKey: key?.value, targetPort };
}

/** Nothing is masked yet. */
export async function liveSettings(context: FeatureServices): Promise<Settings> {
  const { settings, yolo } = context.configuration;
  const selection = await currentSelection(context);
  const mode = currentMode(context);
  const provider = selection?.vendor.id;

  return {
    ...settings,
    ...Object.fromEntries(MODE_FLAGS.map(([flag, meant]) => [flag, meant === mode])),
    provider: provider === 'chatgpt' && settings.authType === 'oauth' ? 'openai' : provider,
    model: selection?.model,
    apiKey: selection?.key?.value,
    yolo,
  };
}
