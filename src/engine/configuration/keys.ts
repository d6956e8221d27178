/** The keys to the user's models, and how they are kept from what a model runs. */
import { secretVariables } from '../../agent/secrets/variables.ts';
import { readSavedKeys } from '../../config/credentials.ts';
import { productVariable } from '../../platform/environment.ts';
import { secretsInHeader } from '../../platform/header-secrets.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { Configuration } from './configuration.ts';
import { claudeCustomHeaders } from './headers.ts';
import { keyVariablesOf } from './known-vendors.ts';

/** Our own variables, the key for voice, and Claude's tokens and headers. */
const OWN_KEY =
  /^((BANANA|BANYA)_\w*API_KEY|GROQ_API_KEY|ANTHROPIC_(AUTH_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_OAUTH_TOKEN)$/;

/** Whether the flags, the environment or the settings point Banana at this vendor. */
function isInUse({ options, settings, adjustments }: Configuration, { id }: Vendor): boolean {
  const names = [
    ...[options.choice, adjustments.model, settings, settings.subagent, settings.critic].map(
      (source) => source?.provider,
    ),
    options.choice.backend,
    ...['MAIN', 'SUBAGENT', 'CRITIC'].map((role) => productVariable(options.host.env, `${role}_PROVIDER`)),
    ...(settings.fallbacks ?? []).map((fallback) => fallback.split('/')[0]),
    ...Object.keys(settings.providers ?? {}),
  ];

  return names.some((name) => name?.trim().toLowerCase() === id);
}

/** A cloud's key that Banana does not use is there for the user's own programs. */
function holdsKey(configuration: Configuration, name: string): boolean {
  return (
    OWN_KEY.test(name) ||
    configuration.vendors.some(
      (vendor) =>
        keyVariablesOf(vendor).includes(name) && (!vendor.keyHasOtherUses || isInUse(configuration, vendor)),
    )
  );
}

/** As `NAME=value`, which hides a value only if it is unlike an ordinary word. */
function headerSecrets({ options, user, project }: Configuration): string[] {
  const saved = [user, project]
    .flatMap((file) => Object.values(file?.settings.providers ?? {}))
    .flatMap(({ headers = {} }) => Object.entries(headers));

  return [...saved, ...claudeCustomHeaders(options.host.env)].flatMap(([name, value]) =>
    secretsInHeader(value).flatMap((secret) =>
      secret ? `${name.trim().replace(/^[^a-z]|[^\w.-]/gi, '_')}=${secret}` : [],
    ),
  );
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
    ...headerSecrets(configuration),
    ...secretVariables(commandEnvironment(configuration)),
  ];
}
