/** Puts a page's console messages, exceptions and failed requests into words. */
import type { CDPSession, Protocol } from 'puppeteer-core';
import type { PageLog } from './page-log.ts';

const MAX_STACK_LINES = 4;
const LOAD_FAILURE = /^Failed to load resource: (?:the server responded with a status of )?/;
const PLACEHOLDER = /%[sdifoOc]/g;

/** The browser asks for this by itself. */
const FAVICON = /^https?:\/\/[^/]+\/favicon\.ico$/;

function describeValue({
  value,
  description,
  subtype,
  preview,
  type,
}: Protocol.Runtime.RemoteObject): string {
  if (subtype === 'error') {
    return (description ?? '').split(/\n(?=\s+at )/, MAX_STACK_LINES).join('');
  }

  if (!preview || (subtype && subtype !== 'array')) {
    return description ?? (type === 'undefined' ? type : String(value));
  }

  const items = preview.properties.map((item) => (subtype ? item.value : `${item.name}: ${item.value}`));
  const list = [...items, ...(preview.overflow ? ['…'] : [])].join(', ');

  return subtype ? `[${list}]` : `{${list}}`;
}

function describeArguments(args: readonly Protocol.Runtime.RemoteObject[]): string {
  const [format = '', ...rest] = args.map(describeValue);
  const filled = format.replace(PLACEHOLDER, (placeholder) => {
    const value = rest.shift() ?? placeholder;

    return placeholder === '%c' ? '' : value;
  });

  return [filled, ...rest].join(' ');
}

/** The protocol counts lines from 0. */
function withPlace(text: string, place: { url?: string; lineNumber?: number } | undefined): string {
  return place?.url && !text.includes(`${place.url}:`)
    ? `${text} (${place.url}:${(place.lineNumber ?? 0) + 1})`
    : text;
}

export interface RequestFacts {
  methodOf(requestId: string | undefined): string | undefined;
  /** What we know of the cause, where the browser only saw its connection cut. */
  failureOf(url: URL): string | undefined;
}

export function watchConsole(session: CDPSession, log: PageLog, facts: RequestFacts): void {
  function noteFailedRequest({ text, url = '', networkRequestId }: Protocol.Log.LogEntry): void {
    const parsed = URL.parse(url);
    const cause =
      (parsed && text.includes('net::') && facts.failureOf(parsed)) || text.replace(LOAD_FAILURE, '');
    const request = [facts.methodOf(networkRequestId), url].filter(Boolean).join(' ');

    // What we blocked is reported with its reason, where it is judged.
    if (!FAVICON.test(url) && !text.includes('ERR_BLOCKED_BY_CLIENT')) {
      log.problem(`Request failed: ${request}: ${cause}`);
    }
  }

  session.on('Runtime.exceptionThrown', ({ exceptionDetails: details }) => {
    const thrown = details.exception ? describeValue(details.exception) : '';

    log.problem(
      withPlace(details.text.includes(thrown) ? details.text : `${details.text} ${thrown}`, details),
    );
  });
  session.on('Runtime.consoleAPICalled', ({ type, args, stackTrace }) => {
    const text = `console.${type === 'warning' ? 'warn' : type}: ${describeArguments(args)}`;

    if (type === 'error' || type === 'assert') {
      log.problem(withPlace(text, stackTrace?.callFrames[0]));
    } else if (type === 'warning' || type === 'log' || type === 'info') {
      log.note(text);
    }
  });
  session.on('Log.entryAdded', ({ entry }) => {
    if (LOAD_FAILURE.test(entry.text)) {
      noteFailedRequest(entry);
    } else if (entry.level === 'error') {
      log.problem(withPlace(entry.text, entry));
    } else if (entry.level === 'warning') {
      log.note(`Warning: ${entry.text}`);
    }
  });
}
