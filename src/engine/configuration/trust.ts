/** Whether what a folder defines, beyond its settings, may be used: commands, agents, language servers. */

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../../platform/files.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { DefinitionPlaces } from '../../workspace/definitions/definition-folders.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Configuration } from './configuration.ts';

/** Trust in a folder reaches its subfolders in the same repository, and never a folder above it. */
export class FolderTrust {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly configuration: Configuration) {}

  /** For the workspace. */
  get isGiven(): boolean {
    return this.covers(this.configuration.origin);
  }

  /** A project's settings load only once they are trusted, so they count for their folder. */
  readonly covers = (folder: string): boolean => {
    const { options, projectFiles } = this.configuration;
    const isTrusted = (each: string): boolean =>
      projectFiles.some((file) => file.folder === each) || existsSync(this.markOf(each));

    return Boolean(options.trust) || foldersDownTo(folder).some(isTrusted);
  };

  /** Asks at most once a run for each folder, and a yes is kept for later runs. `details` says what needs it. */
  async request(ask: Ask, details: string, folder = this.configuration.origin): Promise<boolean> {
    if (this.covers(folder) || !this.configuration.options.interactive) {
      return this.covers(folder);
    }

    const answer = this.answers.get(folder) ?? this.askUser(ask, details, folder);

    this.answers.set(folder, answer);

    return answer;
  }

  /** Lets the next `request` for the workspace ask again. */
  forgetRefusal(): void {
    this.answers.delete(this.configuration.origin);
  }

  /** Where the user's and the project's Markdown definitions may be, with the project's marked as trusted or not. */
  definitionPlaces(workspace: Workspace): DefinitionPlaces {
    const { directories, imported } = this.configuration;

    return {
      workspace,
      configDirectory: directories.config,
      imported: imported.definitions,
      isTrusted: this.covers,
    };
  }

  private async askUser(ask: Ask, details: string, folder: string): Promise<boolean> {
    const trusted = await ask({
      kind: 'confirm',
      title: this.configuration.say('Trust this folder?'),
      details,
    });
    const mark = this.markOf(folder);

    if (trusted) {
      mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
      writeFileSync(mark, `${folder}\n`, { mode: 0o600 });
    }

    return trusted === true;
  }

  private markOf(folder: string): string {
    return join(this.configuration.directories.config, 'trusted', hashOf(folder));
  }
}
