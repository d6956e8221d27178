import type { HookEvent } from '../../config/hook-settings.ts';
import { maskSecrets } from '../../config/masking.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { selectModel } from '../../engine/models/selection.ts';

/** The settings that a run with these options would use, with secrets masked. Asks nobody and calls no server. */
export async function effectiveSettings(
  configuration: Configuration,
  warn: (text: string) => void,
): Promise<unknown> {
  const { settings, directories, user, project, root, yolo, maxCost, banya } = configuration;
  const { theme } = configuration.preferences;
  const events = Object.keys(settings.hooks ?? {}) as HookEvent[];
  const selection = await selectModel(configuration);

  selection?.warnings.forEach(warn);

  return maskSecrets({
    ...settings,
    hooks:
      settings.hooks && Object.fromEntries(events.map((event) => [event, configuration.hooksFor(event)])),
    permissions: (settings.permissions ?? banya) && configuration.rules,
    provider: selection?.vendor.id ?? null,
    model: selection?.model ?? null,
    baseUrl: selection?.baseUrl,
    targetPort: selection?.targetPort,
    apiKey: selection?.key?.value,
    apiKeySource: selection?.key?.source,
    mode: configuration.startingMode(),
    theme,
    maxCost,
    yolo,
    paths: {
      workspace: root,
      config: user.path,
      projectSettings: project?.path,
      banya: banya?.path,
      data: directories.data,
    },
  });
}
