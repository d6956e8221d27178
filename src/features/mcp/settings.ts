/** `mcp.json`, in the shapes that users paste from other agents. Keys that we do not know are passed over. */

import * as z from 'zod/mini';
import { type JsonDocument, requirementOf } from '../../config/json-document.ts';
import { isHttp } from '../../platform/http.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';

/** The second is VS Code's. */
export const SERVER_LISTS = ['mcpServers', 'servers'] as const;

const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_TIMEOUT_SECONDS = 86_400;
/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
/** `~` where a shell would expand it: at the start of a value, or after `--option=`. */
const HOME = /(?<=^(?:[\w.-]+=)?)~(?=\/|$)/;
/** In a variable, also in a list such as `PATH`. */
const HOME_IN_LIST = /(?<=^|^[~/$].*:)~(?=[/:]|$)/;
/** What follows is a script, which its shell expands by itself. */
const SCRIPT_OPTION = /^-l?c$/;

const text = z.optional(z.string());
const scalar = z.union([z.string(), z.number(), z.boolean()]);
const pairs = z.optional(z.record(z.string(), z.optional(scalar)));

const oauthSchema = z.object({
  clientId: text,
  clientSecret: text,
  clientMetadataUrl: text,
  callbackPort: z.optional(z.int().check(z.gte(1), z.lte(65_535))),
  scope: text,
  grant: z.optional(z.enum(['authorization_code', 'client_credentials'])),
  privateKey: text,
  algorithm: text,
});

const entrySchema = z.object({
  type: z.optional(z.enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse'])),
  command: text,
  args: z.optional(z.array(scalar)),
  env: pairs,
  cwd: text,
  url: text,
  serverUrl: text,
  httpUrl: text,
  headers: pairs,
  oauth: z.optional(oauthSchema),
  disabled: z.optional(z.boolean()),
  enabled: z.optional(z.boolean()),
  enabledTools: z.optional(z.array(z.string())),
  disabledTools: z.optional(z.array(z.string())),
  timeoutSeconds: z.optional(z.number().check(z.positive(), z.lte(MAX_TIMEOUT_SECONDS))),
});

/** One server, as it is written. */
export type McpEntry = z.infer<typeof entrySchema>;
export type OAuthSettings = z.infer<typeof oauthSchema>;

export interface ProgramTarget {
  kind: 'program';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface WebTarget {
  kind: 'web';
  url: string;
  /** Absent means streamable HTTP, and else the older SSE. */
  transport?: 'http' | 'sse';
  headers: Record<string, string>;
  oauth: OAuthSettings;
}

/** One server, checked and with its variables filled in. `shown` holds no variable's value. */
export interface ServerSettings extends Pick<McpEntry, 'enabledTools' | 'disabledTools'> {
  name: string;
  shown: string;
  timeoutMs: number;
  target: ProgramTarget | WebTarget | { kind: 'disabled' } | { kind: 'invalid'; problem: string };
}

export interface WrittenServer {
  name: string;
  entry: unknown;
  /** Where it is written, for errors. */
  place: string;
}

export interface Variables {
  values: Environment;
  /** Names that are set, but whose values no server may have. */
  withheld: readonly string[];
}

export function serversIn(document: JsonDocument): WrittenServer[] {
  const list = z.optional(z.record(z.string(), z.unknown()));
  const file = document.parse(z.object({ mcpServers: list, servers: list }));

  if (!file.mcpServers && !file.servers && document.keysAt([]).some((key) => key !== '$schema')) {
    throw document.fault([], 'the servers must be inside "mcpServers"');
  }

  return SERVER_LISTS.flatMap((key) =>
    Object.entries(file[key] ?? {}).map(([name, entry]) => ({
      name,
      entry,
      place: document.placeOf([key, name]),
    })),
  );
}

function expand(value: unknown, { values, withheld }: Variables): string {
  return String(value).replace(VARIABLE, (_whole, name: string, fallback: string | undefined) => {
    const found = fallback === undefined ? values[name] : values[name] || fallback;

    if (withheld.includes(name)) {
      throw new Error(`${name} holds a key to your models, which no server is given. Use another variable`);
    }

    if (found === undefined) {
      throw new Error(`the variable ${name} is not set`);
    }

    return found;
  });
}

function urlOf(entry: McpEntry): string | undefined {
  return entry.url ?? entry.serverUrl ?? entry.httpUrl;
}

function targetOf(entry: McpEntry, variables: Variables): ServerSettings['target'] {
  const { command, args = [], cwd = '.', type, oauth = {} } = entry;
  const url = urlOf(entry);
  const fill = (value: unknown): string => expand(value, variables);
  const fillPath = (value: unknown, home = HOME): string =>
    String(value).split(home).map(fill).join(variables.values.userHome);
  const fillAll = (all: object = {}, fillOne = fill): Record<string, string> =>
    Object.fromEntries(
      Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[name, fillOne(value)]])),
    );

  if (entry.disabled || entry.enabled === false) {
    return { kind: 'disabled' };
  }

  if (command && !url) {
    const isScript = (index: number): boolean =>
      /sh$/.test(command) && SCRIPT_OPTION.test(String(args[index - 1]));

    return {
      kind: 'program',
      command: fillPath(command),
      args: args.map((value, index) => (isScript(index) ? fill(value) : fillPath(value))),
      env: fillAll(entry.env, (value) => fillPath(value, HOME_IN_LIST)),
      cwd: fillPath(cwd),
    };
  }

  if (command || !url) {
    throw new Error('it needs either a "command" or a "url"');
  }

  const address = URL.parse(fill(url));

  if (!isHttp(address)) {
    throw new Error('"url" must start with http:// or https://');
  }

  return {
    kind: 'web',
    url: address.href,
    transport: type && (type === 'sse' ? 'sse' : 'http'),
    headers: fillAll(entry.headers),
    oauth: { ...fillAll(oauth), callbackPort: oauth.callbackPort },
  };
}

/** A faulty entry comes back as `invalid`, so that it stops no other. */
export function settingsOf({ name, entry, place }: WrittenServer, variables: Variables): ServerSettings {
  const { data = {}, error } = entrySchema.safeParse(entry);
  const { command, args = [], enabledTools, disabledTools, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = data;
  // A URL's query and login may be secrets.
  const shown = urlOf(data)?.replace(/(?<=\/\/)[^/]*@|\?.*/g, '') ?? [command, ...args].join(' ');
  const settings = { name, shown, enabledTools, disabledTools, timeoutMs: timeoutSeconds * 1000 };

  try {
    if (error) {
      throw new Error(`"${error.issues[0]?.path.join('.') || name}" ${requirementOf(error.issues[0])}`);
    }

    return { ...settings, target: targetOf(data, variables) };
  } catch (fault) {
    return { ...settings, target: { kind: 'invalid', problem: `${place}: ${messageOf(fault)}.` } };
  }
}
