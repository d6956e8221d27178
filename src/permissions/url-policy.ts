/** Judges a URL: deny rules and the sandbox, then YOLO, rules and grants, Guard, and last the user. */
import { type RuleList, rulesOf } from '../config/rules.ts';
import { URL_TOOL } from '../config/tool-names.ts';
import { bareHostOf, networkOf } from '../platform/networks.ts';
import { isAllowed } from '../workspace/sandbox/hosts.ts';
import type { UrlEffect } from './effects.ts';
import type { Context } from './verdict.ts';
import { type Clearance, namesTool, type Question, refusalByRule, type Verdict } from './verdict.ts';

const CLEARANCE: Clearance = { confinement: 'none', mayChangeFiles: false };
const ALLOWED: Verdict = { kind: 'allow', terms: CLEARANCE };

/** The names under which a server in the sandbox is reached from outside. */
const FORWARDED_HOSTS = ['localhost', '127.0.0.1', '::1', '0.0.0.0'];

const WEB_PORTS = [80, 443];
const FIRST_USER_PORT = 1024;

/** Docker, etcd, databases, Vault, Consul, debuggers and the kubelet. */
const SERVICE_PORTS = [2375, 2376, 2379, 3306, 5432, 5984, 6379, 8200, 8500, 9200, 9222, 9229, 10250, 27017];

interface Judgement {
  verdict: Verdict;
  /** Allowed only because its host looks public, or like a dev server. */
  restsOnName?: true;
}

function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** A rule such as `tool:fetch_url:*.example.com` or `tool:fetch_url:localhost:3000`. */
export function ruleForHost({ permissionState }: Context, list: RuleList, url: URL): string | undefined {
  const host = bareHostOf(url);

  return rulesOf(permissionState.rules, list, 'host').find(
    (rule) =>
      (rule.port ?? portOf(url)) === portOf(url) &&
      (rule.isForSubdomains ? host.endsWith(`.${bareHostOf(rule.url)}`) : host === bareHostOf(rule.url)),
  )?.written;
}

/** Why only the user can vouch for this address, if that is so. */
function concernOf(url: URL, { redirectedFrom, loadedBy, resolvesTo }: UrlEffect): string | undefined {
  const network = networkOf(url);
  const source = redirectedFrom ?? loadedBy;
  const port = portOf(url);

  if (resolvesTo) {
    return `${url.hostname} resolves to ${resolvesTo}, which is not on the network that its name suggests.`;
  }

  if (network === 'private') {
    return 'This is a private or link-local address.';
  }

  if (url.username || url.password) {
    return `This URL holds a login. Its real host is ${url.host}.`;
  }

  if (network === 'public') {
    return undefined;
  }

  if (source && networkOf(new URL(source)) !== 'loopback') {
    return 'A page from elsewhere leads to this machine.';
  }

  return SERVICE_PORTS.includes(port) || (port < FIRST_USER_PORT && !WEB_PORTS.includes(port))
    ? 'This port usually belongs to a service of this machine, not to a dev server.'
    : undefined;
}

async function leavesSandbox({ alwaysSandbox, workspace }: Context, url: URL): Promise<boolean> {
  const host = bareHostOf(url);
  const port = portOf(url);
  const names = networkOf(url) === 'loopback' ? [host, 'localhost', '127.0.0.1'] : [host];

  if (
    !alwaysSandbox ||
    names.some((name) => isAllowed(workspace.sandbox.allowedHosts, { host: name, port }))
  ) {
    return false;
  }

  return !(FORWARDED_HOSTS.includes(host) && (await (await workspace.processes()).servesFromSandbox(port)));
}

export async function judgeUrl(context: Context, effect: UrlEffect): Promise<Judgement> {
  const { permissionState, toolIsAllowed } = context;
  const url = new URL(effect.url);
  const denial = ruleForHost(context, 'deny', url);
  const concern = concernOf(url, effect);
  const redirect = effect.redirectedFrom && `${new URL(effect.redirectedFrom).host} redirects here.`;
  const question = (reason: string | undefined): Question => ({
    kind: 'ask',
    terms: CLEARANCE,
    risk: concern ? 'high' : 'medium',
    reason: [redirect, concern, reason].filter(Boolean).join(' ') || undefined,
    grants: [{ kind: 'host', host: url.host }],
  });

  if (denial) {
    return { verdict: refusalByRule(denial) };
  }

  if (namesTool(permissionState.rules, 'deny', URL_TOOL)) {
    return { verdict: refusalByRule(`tool:${URL_TOOL}`) };
  }

  // What the user opened to the model is not thereby open to a public page.
  if (concern && effect.loadedBy && networkOf(new URL(effect.loadedBy)) === 'public') {
    return { verdict: { kind: 'deny', reason: concern } };
  }

  if (
    effect.wasCleared ||
    (await context.grants()).some((grant) => grant.kind === 'host' && grant.host === url.host)
  ) {
    return { verdict: ALLOWED };
  }

  if (await leavesSandbox(context, url)) {
    const reason = `${url.host} is not in sandbox.allowedHosts.`;

    return {
      verdict: effect.loadedBy ? { kind: 'deny', reason } : { ...question(reason), personOnly: true },
    };
  }

  if (ruleForHost(context, 'allow', url)) {
    return { verdict: ALLOWED };
  }

  // YOLO and a rule for the whole tool put trust in the model, not in the pages that it reads.
  if (effect.loadedBy) {
    return concern ? { verdict: { kind: 'deny', reason: concern } } : { verdict: ALLOWED, restsOnName: true };
  }

  if (permissionState.yolo || toolIsAllowed || namesTool(permissionState.rules, 'allow', URL_TOOL)) {
    return { verdict: ALLOWED };
  }

  if (concern || !permissionState.guard) {
    return { verdict: question(undefined) };
  }

  const { safe, reason } = await context.askGuard({ url: url.href });

  return safe ? { verdict: ALLOWED, restsOnName: true } : { verdict: question(`Guard: ${reason}`) };
}
