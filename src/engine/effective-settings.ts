import { maskSecrets } from '../config/masking.ts';
import { loadConfiguration } from './configuration.ts';
import type { EngineOptions } from './options.ts';
import { selectModel } from './selection.ts';

/** The settings that a run with these options would use, with secrets masked. Asks nobody and calls no server. */
export async function effectiveSettings(
  options: EngineOptions,
  warn: (text: string) => void,
): Promise<unknown> {
  const configuration = await loadConfiguration({ ...options, interactive: false }, async () => null, warn);

  if (!configuration) {
    return undefined;
  }

  const { settings, directories, user, project, root, yolo } = configuration;
  const selection = await selectModel(configuration);

  selection?.warnings.forEach(warn);

  return maskSecrets({
    ...settings,
    provider: selection?.vendor.id ?? null,
    model: selection?.model ?? null,
    baseUrl: selection?.baseUrl,
    targetPort: selection?.targetPort,
    apiKey: selection?.key?.value,
    apiKeySource: selection?.key?.source,
    mode: configuration.startingMode(),
    theme: options.theme ?? settings.theme ?? 'dark',
    yolo,
    paths: { workspace: root, config: user.path, projectSettings: project?.path, data: directories.data },
  });
}
