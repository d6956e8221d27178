/** The commands that print something and open no chat. */

import type { HookEvent } from '../../config/hook-settings.ts';
import { maskSecrets } from '../../config/masking.ts';
import { type Configuration, loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { selectModel } from '../../engine/models/selection.ts';
import { pluginsFeature } from '../../features/plugins/index.ts';
import { EXIT_CODES } from '../../frontends/exit-codes.ts';
import { diagnosticPrinter, print, printDiagnostic } from '../../frontends/headless.ts';
import type { Finding } from './doctor.ts';

const MARKS: Record<Finding['outcome'], string> = { ok: '✓', warning: '!', failed: '✗', skipped: '–' };
const NAME_COLUMNS = 15;

/** The settings that a run with these options would use, with secrets masked. Asks nobody and calls no server. */
async function effectiveSettings(configuration: Configuration): Promise<unknown> {
  const { settings, directories, user, project, root, yolo, maxCost, banya } = configuration;
  const { theme } = configuration.preferences;
  const events = Object.keys(settings.hooks ?? {}) as HookEvent[];
  const selection = await selectModel(configuration);

  selection?.warnings.forEach(printDiagnostic);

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

export type ReportName = 'config' | 'doctor' | 'models' | 'usage';

export interface ReportFlags {
  json?: boolean;
  refresh?: boolean;
}

async function refreshPrices({ directories, options }: Configuration, signal: AbortSignal): Promise<void> {
  const { refreshCatalogue } = await import('../../providers/catalogue/refresh.ts');
  const { count, path } = await refreshCatalogue(directories.data, { env: options.host.env, signal });

  print(`Saved the prices and windows of ${count} models in ${path}.\n`);
}

function printFinding({ name, outcome, text }: Finding): void {
  print(`${MARKS[outcome]} ${name.padEnd(NAME_COLUMNS)} ${text}`);
}

export async function printReport(
  name: ReportName,
  options: EngineOptions,
  flags: ReportFlags,
): Promise<number> {
  // A reader such as `head` may leave before the end.
  process.stdout.on('error', () => {});

  if (name === 'usage') {
    print((await import('./usage.ts')).usageReport(options.host, flags.json ?? false));

    return EXIT_CODES.done;
  }

  const configuration = await loadWithoutAsking(options, printDiagnostic);
  const emit = diagnosticPrinter();
  const lifetime = new AbortController();
  // The saved provider may be a plugin's.
  const plugins = pluginsFeature({ configuration, ask: async () => null, emit, lifetime: lifetime.signal });

  try {
    await plugins.start?.();

    if (name === 'doctor') {
      const { runDoctor } = await import('./doctor.ts');

      return (await runDoctor(configuration, printFinding, emit)) ? EXIT_CODES.done : EXIT_CODES.usage;
    }

    if (flags.refresh) {
      await refreshPrices(configuration, lifetime.signal);
    }

    print(
      name === 'models'
        ? await (await import('./models.ts')).modelsReport(configuration)
        : JSON.stringify(await effectiveSettings(configuration), null, 2),
    );

    return EXIT_CODES.done;
  } finally {
    lifetime.abort();
    await plugins.close?.();
  }
}
