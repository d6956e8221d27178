/** Which hosts a confined command may reach, and how it finds our proxy. */
import type { Environment } from '../../protocol/host.ts';
import type { Endpoint } from './private-network.ts';

const REGISTRIES = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['crates.io', 'index.crates.io', 'static.crates.io', 'proxy.golang.org', 'sum.golang.org'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ...['rubygems.org', 'index.rubygems.org', 'repo.packagist.org', 'api.nuget.org', 'repo.hex.pm', 'pub.dev'],
];

const WEB_PORTS = [80, 443];
const LOOPBACK_ENTRY = /^(?:localhost|127\.0\.0\.1):(\d+)$/i;
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '::1'];

export function isAllowed(allowedHosts: readonly string[], { host, port }: Endpoint): boolean {
  return [...REGISTRIES, ...allowedHosts].some((entry) => {
    const [name = '', ownPort] = entry.toLowerCase().split(':');
    const isNamed = name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name;

    return isNamed && (ownPort ? Number(ownPort) === port : WEB_PORTS.includes(port));
  });
}

export function loopbackPortsOf(allowedHosts: readonly string[]): number[] {
  return [...new Set(allowedHosts.flatMap((entry) => LOOPBACK_ENTRY.exec(entry)?.[1] ?? []).map(Number))];
}

/** What sends a command's tools to our proxy. Loopback is left direct, for the servers that it starts. */
export function proxyEnvironment(env: Environment, { host, port }: Endpoint): Environment {
  const url = `http://${host}:${port}`;
  const direct = LOOPBACK_NAMES.join(',');
  const java = ['http', 'https'].map(
    (scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port}`,
  );
  const names = ['http_proxy', 'https_proxy', 'all_proxy', 'npm_config_proxy', 'npm_config_https_proxy'];

  return {
    ...Object.fromEntries(names.flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, url])),
    no_proxy: direct,
    NO_PROXY: direct,
    YARN_HTTPS_PROXY: url,
    GRADLE_OPTS: [env.GRADLE_OPTS, ...java].join(' ').trim(),
    MAVEN_OPTS: [env.MAVEN_OPTS, ...java, '-Daether.connector.http.useSystemProperties=true']
      .join(' ')
      .trim(),
  };
}
