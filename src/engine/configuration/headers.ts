/** The headers that the user adds to a provider's requests, in the settings or in Anthropic's variables. */
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';

export type Headers = Record<string, string>;

/** One `Name: value` a line. */
export function claudeCustomHeaders({ ANTHROPIC_CUSTOM_HEADERS = '' }: Environment): [string, string][] {
  return ANTHROPIC_CUSTOM_HEADERS.split('\n')
    .filter((line) => line.includes(':'))
    .map((line) => [line.slice(0, line.indexOf(':')), line.slice(line.indexOf(':') + 1)]);
}

/** Names are in lower case, and empty values are left out. The environment wins, as it does for keys. */
export function headersFor(vendor: Vendor, env: Environment, saved: Headers = {}): Headers {
  const fromVariables: [string, string][] =
    (vendor.keyOf ?? vendor.id) === 'claude'
      ? [['anthropic-workspace-id', env.ANTHROPIC_WORKSPACE_ID ?? ''], ...claudeCustomHeaders(env)]
      : [];

  return Object.fromEntries(
    [...Object.entries(saved), ...fromVariables]
      .map(([name, value]) => [name.trim().toLowerCase(), value.trim()])
      .filter(([name, value]) => name && value),
  );
}
