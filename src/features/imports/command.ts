/** `/import`: what was found, what is in use and what is not supported. */

import { type CommandContext, usageError } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import type { Loaded } from './load.ts';
import { unusedFields } from './unused-fields.ts';
import { describeDefinitions, describeOffer, type Line, listBySource, nameOf } from './wording.ts';

function instructionFiles({ configuration }: CommandContext): string[] {
  const { imported, origin } = configuration;
  const { instructions } = imported;

  return instructions
    ? [
        ...instructions.ofUser(),
        ...instructions.above(),
        ...foldersDownTo(origin).flatMap((folder) => instructions.inFolder(folder, false)),
      ].map((path) => nameOf(configuration, path))
    : [];
}

function linesOf({ say }: CommandContext, { findings, consent }: Loaded): Line[] {
  const marked = ({ source, text }: Line, isOn = false): Line => {
    const off = consent.isTrusted(source) ? say('{0} (off)', text) : say('{0} (folder not trusted)', text);

    return { source, text: isOn ? `✓ ${text}` : `– ${off}` };
  };
  const unused = findings.definitions
    .filter(({ source }) => consent.isTrusted(source))
    .flatMap((found) =>
      unusedFields(found).map((field) => ({ source: found.source, label: `${found.kind}: ${field}` })),
    );

  return [
    ...findings.restrictions.map(({ source, list, label }) =>
      marked({ source, text: `${list} ${label}` }, true),
    ),
    ...findings.offers.map((offer) => marked(describeOffer(offer, say), consent.answerTo(offer))),
    ...findings.definitions.map((found) =>
      marked(describeDefinitions(found, say), consent.isTrusted(found.source)),
    ),
    ...[...findings.unsupported, ...unused].map(({ source, label }) => ({
      source,
      text: `✗ ${say('not supported: {0}', label)}`,
    })),
  ];
}

function report(context: CommandContext, loaded: Loaded | undefined): string {
  const { configuration, say } = context;
  const files = instructionFiles(context);
  const lines = [
    ...(files.length > 0 ? [say('Instructions: {0}', files.join(', '))] : []),
    ...(loaded ? [...listBySource(configuration, linesOf(context, loaded)), ...loaded.findings.faults] : []),
    ...(loaded?.findings.offers.length
      ? [say('/import choose switches hooks, servers and allow rules on or off.')]
      : []),
  ];

  return lines.join('\n') || say('No files of Claude Code, Codex or Gemini CLI were found.');
}

/** Resolves to whether there was an answer. What waits for folder trust is not on offer. */
async function choose(
  { ask, say, configuration }: CommandContext,
  { findings, consent }: Loaded,
): Promise<boolean> {
  const offers = findings.offers.filter(
    ({ source }) => consent.isTrusted(source) && !(source.folder && configuration.options.trust),
  );
  const options = offers.map((offer, index) => ({
    value: `${index}`,
    label: describeOffer(offer, say).text,
    hint: nameOf(configuration, offer.source.name),
    checked: consent.answerTo(offer) === true,
  }));
  const ticked = offers.length > 0 && (await ask({ kind: 'checklist', title: say('Use which?'), options }));

  if (ticked) {
    await consent.record(offers, (offer) => ticked.includes(`${offers.indexOf(offer)}`));
  }

  return Boolean(ticked);
}

export async function runImport(
  context: CommandContext,
  argument: string,
  loaded: Loaded | undefined,
  apply: () => Promise<void>,
): Promise<CommandResult> {
  const { configuration, say } = context;

  if (!/^(choose)?$/i.test(argument)) {
    throw usageError(say('Use /import to list, and /import choose to switch things on or off.'));
  }

  if (configuration.settings.importOtherAgents === false) {
    return {
      text: say("Other agents' files are not read, as importOtherAgents is off. /settings turns it on."),
    };
  }

  if (argument && loaded && (await choose(context, loaded))) {
    await apply();
  }

  return { text: report(context, loaded) };
}
