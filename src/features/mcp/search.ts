/** Finds tools by keywords, and answers within a fixed size however many there are. */
import type { NamedTool } from './catalogue.ts';
import type { McpServer } from './server.ts';

const MAX_SCHEMAS = 5;
const SCHEMAS_CHARACTERS = 8000;
const NAMES_CHARACTERS = 6000;
const NAME_WEIGHT = 3;

function wordsOf(text: string): string[] {
  return (
    text
      .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** A word counts for more in a name than in a description, and the fewer tools have it. */
function rank(tools: readonly NamedTool[], query: string): NamedTool[] {
  const terms = query.split(/[\s,]+/);
  const exact = tools.filter(({ name, tool }) => terms.includes(name) || terms.includes(tool.name));

  if (exact.length >= terms.length) {
    return exact;
  }

  const entries = tools.map((named) => ({
    named,
    inName: wordsOf(`${named.server.name} ${named.tool.name}`),
    inDescription: wordsOf(named.tool.description),
    score: 0,
  }));

  for (const word of new Set(wordsOf(query))) {
    const stem = word.replace(/(?<=...)s$/, '');
    const has = (words: string[]): boolean => words.some((each) => each.startsWith(stem));
    const found = entries.filter(({ inName, inDescription }) => has(inName) || has(inDescription));

    for (const entry of found) {
      entry.score += (has(entry.inName) ? NAME_WEIGHT : 1) * Math.log(1 + entries.length / found.length);
    }
  }

  return entries
    .filter(({ score }) => score > 0)
    .sort((first, second) => second.score - first.score)
    .map(({ named }) => named);
}

/** As many names as fit, and how many more there are. */
export function listNames(tools: readonly NamedTool[], characters: number): string {
  let left = characters;
  const shown = tools.filter(({ name }) => {
    left -= name.length + 2;

    return left >= 0;
  });
  const more = shown.length < tools.length ? [`${tools.length - shown.length} more`] : [];

  return [...shown.map(({ name }) => name), ...more].join(', ');
}

function describeMatches(matches: readonly NamedTool[]): string[] {
  const shown: string[] = [];

  for (const { name, server, tool } of matches.slice(0, MAX_SCHEMAS)) {
    const text = `## ${name} (${server.name})\n${tool.description}\nArguments: ${JSON.stringify(tool.parameters)}`;

    if (shown.length > 0 && [...shown, text].join('').length > SCHEMAS_CHARACTERS) {
      break;
    }

    shown.push(text);
  }

  const rest = matches.slice(shown.length);
  const { name, listing } = matches[0]?.server ?? {};

  return [
    ...shown,
    ...(rest.length > 0 ? [`Also matching: ${listNames(rest, NAMES_CHARACTERS / 10)}.`] : []),
    ...(listing?.instructions ? [`The server ${name} says:\n${listing.instructions}`] : []),
  ];
}

export function describeAbsent(servers: readonly McpServer[]): string[] {
  return servers
    .filter(({ state }) => state !== 'connected')
    .map(({ status }) => `The server ${status.name} is not connected (${status.error ?? status.state}).`);
}

export function searchTools(
  tools: readonly NamedTool[],
  servers: readonly McpServer[],
  query: string,
): string {
  const matches = query.trim() === '' ? [] : rank(tools, query.trim());
  const overview = `${query.trim() ? 'No tool matches. ' : ''}All tools: ${listNames(tools, NAMES_CHARACTERS) || 'none'}.`;

  return [...(matches.length > 0 ? describeMatches(matches) : [overview]), ...describeAbsent(servers)].join(
    '\n\n',
  );
}
