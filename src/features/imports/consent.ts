/** Asks before anything loosens a rule or runs a program. An answer holds for exactly what was shown. */

import { join } from 'node:path';
import * as z from 'zod/mini';
import { readJsonFile } from '../../config/json-file.ts';
import type { Change } from '../../config/save.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { hashOf } from '../../platform/files.ts';
import type { Ask } from '../../protocol/questions.ts';
import { definitionsIn } from '../../workspace/definitions/definition-folders.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { DEFINITION_KINDS, type Findings, type Offer, type Source } from './findings.ts';
import { describeDefinitions, describeOffer, type Line, listBySource } from './wording.ts';

export type ImportServices = Pick<FeatureServices, 'configuration' | 'trust' | 'ask' | 'emit'>;

const answersSchema = z.record(z.string(), z.boolean());

function keyOf({ source, kind, label }: Offer): string {
  return hashOf(JSON.stringify([source.folder, source.name, kind, label]));
}

export class Consent {
  private constructor(
    private readonly services: ImportServices,
    private readonly path: string,
    private readonly answers: Record<string, boolean>,
  ) {}

  static async open(services: ImportServices): Promise<Consent> {
    const path = join(services.configuration.directories.config, 'import-answers.json');

    return new Consent(services, path, (await readJsonFile(path))?.parse(answersSchema) ?? {});
  }

  isTrusted({ folder }: Source): boolean {
    return folder === undefined || this.services.trust.covers(folder);
  }

  /** Undefined while nobody has been asked. `--trust` speaks for the project, and never for the home. */
  answerTo(offer: Offer): boolean | undefined {
    if (offer.source.folder !== undefined && this.services.configuration.options.trust) {
      return true;
    }

    return this.isTrusted(offer.source) ? this.answers[keyOf(offer)] : undefined;
  }

  async record(offers: readonly Offer[], isAccepted: (offer: Offer) => boolean): Promise<void> {
    const { updateJsonFile } = await import('../../config/save.ts');
    const given = Object.fromEntries(offers.map((offer) => [keyOf(offer), isAccepted(offer)]));

    Object.assign(this.answers, given);
    await updateJsonFile(this.path, (current): Change[] => [
      [[], { ...current.parse(answersSchema), ...given }],
    ]);
  }

  /** At most one question about the project, and one about the home. */
  async askAbout(findings: Findings): Promise<void> {
    const { ask, configuration } = this.services;
    const open = findings.offers.filter((offer) => this.answerTo(offer) === undefined);

    await this.askAboutProject(
      findings,
      open.filter(({ source }) => source.folder !== undefined),
    );
    await this.confirm(
      ask,
      configuration.say('Use these from your Claude Code and Codex set-up?'),
      open.filter(({ source }) => source.folder === undefined),
    );
  }

  private async askAboutProject({ definitions }: Findings, offers: readonly Offer[]): Promise<void> {
    const { ask, configuration, trust } = this.services;
    const { say, origin } = configuration;
    const waiting = definitions.filter(({ source }) => !this.isTrusted(source));
    const sources = [...offers, ...waiting].map(({ source }) => source);
    const folders = foldersDownTo(origin).filter((folder) => !trust.covers(folder));
    // A yes for the outermost covers the others.
    const outermost = folders.find((folder) => sources.some((source) => source.folder === folder));

    if (outermost === undefined) {
      return this.confirm(ask, say("Use what is new in this folder's set-up?"), offers);
    }

    const ours = folders
      .slice(folders.indexOf(outermost))
      .flatMap((folder) =>
        DEFINITION_KINDS.flatMap((kind) =>
          definitionsIn(folder, kind).map((path) => ({ source: { name: path }, kind, path })),
        ),
      );
    const lines = [...waiting, ...ours].map((found) => describeDefinitions(found, say));

    if ((await trust.request(ask, this.detailsOf(offers, lines), outermost)) && offers.length > 0) {
      await this.record(offers, () => true);
    }
  }

  private async confirm(ask: Ask, title: string, offers: readonly Offer[]): Promise<void> {
    const answer =
      offers.length > 0 ? await ask({ kind: 'confirm', title, details: this.detailsOf(offers) }) : null;

    if (answer !== null) {
      await this.record(offers, () => answer);
    }
  }

  private detailsOf(offers: readonly Offer[], more: readonly Line[] = []): string {
    const { configuration } = this.services;
    const { say } = configuration;

    return [
      ...listBySource(configuration, [...offers.map((offer) => describeOffer(offer, say)), ...more]),
      ...(offers.length > 0
        ? [say('Hooks and servers run with your rights. /import choose changes your answer.')]
        : []),
    ].join('\n');
  }
}
