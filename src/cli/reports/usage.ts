/** `banana usage`: what the saved chats cost, by day, model and project. */
import { readFileSync } from 'node:fs';
import { parseLine } from '../../agent/log/log-file.ts';
import { chatsDirectory, savedChatPaths } from '../../agent/saved-chats/chat-store.ts';
import { localDate } from '../../agent/system-prompt.ts';
import { figure, table } from '../../i18n/table.ts';
import { findDirectories } from '../../platform/environment.ts';
import type { Host } from '../../protocol/host.ts';
import type { UsageEntry } from '../../protocol/log.ts';
import {
  addSpending,
  costInWords,
  dollars,
  NOTHING_SPENT,
  type Spending,
  spendingInWords,
} from '../../protocol/spending.ts';
import { promptTokens } from '../../providers/prices.ts';

/** Only these lines are parsed, as messages make up nearly all of a log. */
const WANTED_LINES = /^\{"type":"(?:usage|settings)".*/gm;

interface BilledRequest {
  entry: UsageEntry;
  project: string;
}

const GROUPINGS = {
  day: ({ entry }: BilledRequest): string => localDate(new Date(entry.at)),
  model: ({ entry }: BilledRequest): string => `${entry.provider}/${entry.model}`,
  project: ({ project }: BilledRequest): string => project,
};

/** A forked chat repeats the lines of its parent, so a request is known by its whole line. */
function readRequests(directory: string): BilledRequest[] {
  const requests = new Map<string, BilledRequest>();

  for (const path of savedChatPaths(directory)) {
    let project = '';

    for (const [line] of readFileSync(path, 'utf8').matchAll(WANTED_LINES)) {
      const entry = parseLine(line);

      if (entry?.type === 'settings') {
        project = entry.settings.workspace;
      } else if (entry?.type === 'usage') {
        requests.set(JSON.stringify(entry), { entry, project });
      }
    }
  }

  return [...requests.values()];
}

function totalsBy(
  requests: BilledRequest[],
  nameOf: (request: BilledRequest) => string,
): [string, Spending][] {
  const totals = new Map<string, Spending>();

  for (const request of requests) {
    totals.set(nameOf(request), addSpending(totals.get(nameOf(request)) ?? NOTHING_SPENT, request.entry));
  }

  return [...totals].sort(([first], [second]) => (first < second ? -1 : 1));
}

function rowOf([name, spending]: [string, Spending]): string[] {
  const { requests, usage, savings } = spending;
  const counts = [requests, promptTokens(usage), usage.cacheRead, usage.output].map(figure);

  return [name, ...counts, savings > 0 ? dollars(savings) : '–', costInWords(spending)];
}

export function usageReport(host: Host, asJson: boolean): string {
  const requests = readRequests(chatsDirectory(findDirectories(host)));
  const total = requests.map(({ entry }) => entry).reduce(addSpending, NOTHING_SPENT);
  const groups = Object.entries(GROUPINGS).map(([name, nameOf]) => ({
    name,
    totals: totalsBy(requests, nameOf),
  }));

  if (asJson) {
    return JSON.stringify(
      { total, ...Object.fromEntries(groups.map(({ name, totals }) => [name, Object.fromEntries(totals)])) },
      null,
      2,
    );
  }

  if (requests.length === 0) {
    return 'No saved chat has made a request.';
  }

  const tables = groups.map(({ name, totals }) =>
    table([[`By ${name}`, 'Requests', 'Input', 'Cached', 'Output', 'Saved', 'Cost'], ...totals.map(rowOf)]),
  );

  return [...tables, spendingInWords(total)].join('\n\n');
}
