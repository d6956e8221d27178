/** The secrets that a chat knows of. A sub-agent shares its parent's. */
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { envFileSecrets } from './env-files.ts';

export class ChatSecrets {
  private given: readonly string[] = [];
  /** A secret stays here when its file changes, since an old value may still work. */
  private readonly fromFiles = new Set<string>();
  private readonly opened = new Set<string>();
  private hasSearched = false;

  constructor(private readonly workspace: Workspace) {}

  /** `given` are the secrets of the settings and the environment. The files are searched when first needed. */
  startTurn(given: readonly string[]): void {
    this.given = given;
    this.hasSearched = false;
  }

  get keys(): readonly string[] {
    if (!this.hasSearched) {
      const { root } = this.workspace;

      this.hasSearched = true;
      this.add(envFileSecrets(this.workspace, [root]));
      this.add(envFileSecrets(this.workspace, foldersDownTo(root).slice(0, -1).reverse(), 0));
    }

    return [...this.given, ...[...this.fromFiles].filter((secret) => !this.opened.has(secret))];
  }

  /** A command ran in this folder, and may have made or read a `.env` file there. */
  lookIn(folder: string): void {
    this.add(envFileSecrets(this.workspace, [folder], 0));
  }

  /** The user let a protected file be opened, so what it showed of the `.env` files is no longer hidden. */
  open(shown: string): void {
    for (const secret of this.keys) {
      if (shown.includes(secret.slice(secret.indexOf('=') + 1).split('\n', 1)[0] ?? '')) {
        this.opened.add(secret);
      }
    }
  }

  private add(secrets: readonly string[]): void {
    for (const secret of secrets) {
      this.fromFiles.add(secret);
    }
  }
}
