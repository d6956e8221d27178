/** Finds the rules and hook matchers that name a tool which nothing offers, and so guard nothing. */
import { closest } from 'fastest-levenshtein';
import { matcherChoices, matcherPattern } from '../../config/hook-settings.ts';
import { rulesOf } from '../../config/rules.ts';
import { ALIASES, OWN_TOOLS } from '../../config/tool-names.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { ServerStatus } from '../../protocol/mcp.ts';

function namesIn({ name: server, tools }: ServerStatus): string[] {
  return tools.flatMap((tool) => [tool, `${server}_${tool}`, `mcp__${server}__${tool}`]);
}

/** A name that is cut short is far from its tool by letters, so one that holds it comes first. */
function nearest(name: string, tools: string[]): string {
  return tools.find((tool) => tool.includes(name.toLowerCase())) ?? closest(name, tools);
}

/** A warning for each. `offered` are the tools of the turn. */
export function describeUnknownTools(
  configuration: Configuration,
  offered: readonly string[],
  servers: readonly ServerStatus[],
): string[] {
  const { rules, imported, say } = configuration;
  // Another agent's files rightly name tools that only it has.
  const foreign = imported.rules.flatMap(({ allow = [], deny = [] }) => [...allow, ...deny]);
  const tools = [...OWN_TOOLS, ...offered, ...servers.flatMap(namesIn)];
  const isUnknown = (pattern: RegExp): boolean =>
    ![...tools, ...ALIASES.keys()].some((name) => pattern.test(name));
  const named = [...rulesOf(rules, 'deny', 'tool'), ...rulesOf(rules, 'allow', 'tool')];
  const matchers = [...configuration.hooksFor('beforeTool'), ...configuration.hooksFor('afterTool')];

  return [
    ...named
      .filter(({ isGuess, pattern, written }) => !isGuess && !foreign.includes(written) && isUnknown(pattern))
      .map(({ written, name }) =>
        say('The rule "{0}" names no tool on offer. The nearest is {1}.', written, nearest(name, tools)),
      ),
    ...matchers
      .flatMap(({ matcher, claude }) => (claude ? [] : matcherChoices(matcher)))
      .filter((choice) => isUnknown(matcherPattern(choice)))
      .map((choice) =>
        say(
          'The hook matcher "{0}" matches no tool on offer. The nearest is {1}.',
          choice,
          nearest(choice, tools),
        ),
      ),
  ];
}
