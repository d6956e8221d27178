/** The keys to the user's models, and how they are kept from what a model runs. */
import { secretVariables } from '../../agent/secrets/variables.ts';
import { readSavedKeys } from '../../config/credentials.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Configuration } from './configuration.ts';
import { keyVariablesOf } from './known-vendors.ts';

/** Our own variables, the key for voice, and the tokens of the `claude` program. */
const OWN_KEY = /^((BANANA|BANYA)_\w*API_KEY|GROQ_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

function holdsKey({ vendors }: Configuration, name: string): boolean {
  return OWN_KEY.test(name) || vendors.some((vendor) => keyVariablesOf(vendor).includes(name));
}

/** What a command inherits: the user's environment, without the keys to their models. */
export function commandEnvironment(configuration: Configuration): Environment {
  return Object.fromEntries(
    Object.entries(configuration.options.host.env).filter(([name]) => !holdsKey(configuration, name)),
  );
}

/**
 * Every key that Banana could use: those that `commandEnvironment` leaves out, and those in its files. Then the
 * secrets that commands do inherit, as `NAME=value`.
 */
export async function knownKeys(configuration: Configuration): Promise<string[]> {
  const { options, directories, user, project, banya } = configuration;
  const keys = [
    ...Object.entries(options.host.env).map(([name, value]) => holdsKey(configuration, name) && value),
    ...Object.values(await readSavedKeys(directories)).map((saved) => saved?.apiKey),
    ...Object.values(banya?.keys ?? {}),
    ...[options.choice, user.settings, project?.settings, banya?.server].map((source) => source?.apiKey),
    ...[user, project].flatMap((file) => [file?.settings.subagent?.apiKey, file?.settings.critic?.apiKey]),
    banya?.subagent.apiKey,
    configuration.adjustments.model?.apiKey,
    ...[user, project].map((file) => file?.settings.voice?.groqApiKey),
  ];

  return [
    ...keys.flatMap((key) => (key ? key.trim() : [])),
    ...secretVariables(commandEnvironment(configuration)),
  ];
}
