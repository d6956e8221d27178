/** The proxy variables, read from a given environment. The usual library for this reads only the process's. */
import type { Agent, AgentOptions } from 'node:http';
import { BananaError } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';

const LOOPBACK = /^(localhost|.+\.localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|::1)$/;

export interface ProxyChoice {
  url: URL;
  /** The variable that named it. */
  variable: string;
}

function variableNamed(name: string, env: Environment): string | undefined {
  return [name, name.toUpperCase()].find((spelling) => env[spelling]?.trim());
}

function isInSubnet(host: string, network: string, bits: number): boolean {
  const { BlockList, isIP } = process.getBuiltinModule('node:net');
  const version = isIP(network);
  const family = version === 6 ? 'ipv6' : 'ipv4';
  const subnet = new BlockList();

  if (version === 0 || version !== isIP(host) || bits > (version === 6 ? 128 : 32)) {
    return false;
  }

  subnet.addSubnet(network, bits, family);

  return subnet.check(host, family);
}

/** As in curl, a name covers its subdomains too. */
function covers(entry: string, host: string, port: string): boolean {
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];

  if (network) {
    return isInSubnet(host, network, Number(bits));
  }

  const [, name = entry, onlyPort = port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  const domain = name.replace(/^\*?\.|[[\]]/g, '');

  return entry === '*' || (onlyPort === port && (host === domain || host.endsWith(`.${domain}`)));
}

function goesDirect(url: URL, env: Environment): boolean {
  const host = url.hostname.replace(/[[\]]|\.$/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const exceptions = env[variableNamed('no_proxy', env) ?? '']?.toLowerCase().match(/[^\s,]+/g) ?? [];

  return LOOPBACK.test(host) || exceptions.some((entry) => covers(entry, host, port));
}

export function proxyFor(url: URL, env: Environment): ProxyChoice | undefined {
  const variable =
    variableNamed(`${url.protocol.slice(0, -1)}_proxy`, env) ?? variableNamed('all_proxy', env);

  if (!variable || goesDirect(url, env)) {
    return undefined;
  }

  const address = env[variable]?.trim() ?? '';
  const proxy = URL.parse(address.includes('://') ? address : `http://${address}`);

  if (proxy?.protocol !== 'http:' && proxy?.protocol !== 'https:') {
    throw new BananaError(
      'config',
      `${variable} does not name an HTTP or HTTPS proxy. Give one like http://proxy.example:3128, or add ${url.hostname} to NO_PROXY.`,
    );
  }

  return { url: proxy, variable };
}

/** The agent for requests to `url`: one that goes through the user's proxy, or else a direct one. */
export async function agentFor(
  url: URL,
  env: Environment,
  options: AgentOptions & { signal?: AbortSignal },
  directOptions = options,
): Promise<Agent> {
  const proxy = proxyFor(url, env);

  if (!proxy) {
    return new (httpModuleFor(url).Agent)(directOptions);
  }

  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy.url, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy.url, options);
}

/** Importing these as ES modules would run all their lazy getters, which on Node 22 load undici. */
export function httpModuleFor(url: URL): Pick<typeof import('node:http'), 'Agent' | 'request'> {
  return process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
}
