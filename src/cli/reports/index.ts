/** The commands that print something and open no chat. */

import { type Configuration, loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { pluginsFeature } from '../../features/plugins/index.ts';
import { EXIT_CODES } from '../../frontends/exit-codes.ts';
import { diagnosticPrinter, print, printDiagnostic } from '../../frontends/headless.ts';
import type { Finding } from './doctor.ts';

const MARKS: Record<Finding['outcome'], string> = { ok: '✓', warning: '!', failed: '✗', skipped: '–' };
const NAME_COLUMNS = 15;

export type ReportName = 'config' | 'doctor' | 'models' | 'usage';

function printFinding({ name, outcome, text }: Finding): void {
  print(`${MARKS[outcome]} ${name.padEnd(NAME_COLUMNS)} ${text}`);
}

async function printForConfiguration(
  name: Exclude<ReportName, 'usage'>,
  configuration: Configuration,
): Promise<number> {
  if (name === 'doctor') {
    const { runDoctor } = await import('./doctor.ts');

    return (await runDoctor(configuration, printFinding, diagnosticPrinter()))
      ? EXIT_CODES.done
      : EXIT_CODES.usage;
  }

  if (name === 'models') {
    const { modelsReport } = await import('./models.ts');

    print(await modelsReport(configuration));
  } else {
    const { effectiveSettings } = await import('./effective-settings.ts');

    print(JSON.stringify(await effectiveSettings(configuration, printDiagnostic), null, 2));
  }

  return EXIT_CODES.done;
}

export async function printReport(
  name: ReportName,
  options: EngineOptions,
  asJson: boolean,
): Promise<number> {
  // A reader such as `head` may leave before the end.
  process.stdout.on('error', () => {});

  if (name === 'usage') {
    const { usageReport } = await import('./usage.ts');

    print(usageReport(options.host, asJson));

    return EXIT_CODES.done;
  }

  const configuration = await loadWithoutAsking(options, printDiagnostic);

  const lifetime = new AbortController();
  // The saved provider may be a plugin's.
  const plugins = pluginsFeature({
    configuration,
    ask: async () => null,
    emit: diagnosticPrinter(),
    lifetime: lifetime.signal,
  });

  try {
    await plugins.start?.();

    return await printForConfiguration(name, configuration);
  } finally {
    lifetime.abort();
    await plugins.close?.();
  }
}
