/** The language servers of one run: which may start, and which have. */

import { basename, dirname } from 'node:path';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { FolderTrust } from '../../engine/configuration/trust.ts';
import { displayPath } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Checker } from './checker.ts';
import { findServer, type Installation } from './discovery.ts';
import { type Language, languageIdOf, listLanguages } from './languages.ts';
import { EditWatcher } from './watcher.ts';

type CheckedChat = Pick<ChatContext, 'workspace' | 'permissionState' | 'parent' | 'root'>;

export class LanguageServers {
  private checkers: Checker[] = [];
  private readonly toldOf = new WeakSet<Checker>();
  private guardQuestion: Promise<void> | undefined;
  private isAllowedUnderGuard = false;
  /** The server of the latest edit, which may be installed below the workspace. */
  private lastWanted: Installation | undefined;

  constructor(
    private readonly configuration: Pick<Configuration, 'settings' | 'options' | 'say'>,
    private readonly trust: FolderTrust,
  ) {}

  watch(chat: CheckedChat): EditWatcher {
    return new EditWatcher({
      checkerFor: (turn, path): Promise<Checker | undefined> =>
        this.checkerFor(chat, turn, path).catch((error: unknown) => {
          chat.root.tellOnce(
            'warning',
            this.configuration.say('Edits are not checked: {0}', messageOf(error)),
          );

          return undefined;
        }),
      isSource: (path): boolean => this.languageOf(path) !== undefined,
      isWatched:
        Boolean(this.configuration.options.interactive || this.configuration.options.attended) &&
        !chat.parent,
      tellFailures: (): void => this.tellFailures(chat),
    });
  }

  /** Ends the servers of one folder, or all. */
  async stop(root?: string): Promise<void> {
    const ending = this.checkers.filter(({ workspace }) => (root ?? workspace.root) === workspace.root);

    this.checkers = this.checkers.filter((checker) => !ending.includes(checker));
    await Promise.all(ending.map((checker) => checker.close()));
  }

  /** Asks for what an installed server is waiting for. With `again`, also after a no. */
  async offer(chat: CheckedChat, ask: Ask, again: boolean): Promise<void> {
    const { workspace } = chat;
    const { settings } = this.configuration;
    const [installed] = listLanguages(settings.languageServers).flatMap(
      (language) => findServer(workspace, language, workspace.root) ?? [],
    );
    const waiting = this.lastWanted ?? installed;

    if (again) {
      this.trust.forgetRefusal();
      this.guardQuestion = undefined;
    }

    if (waiting && settings.useDiagnostics !== false) {
      await this.seekConsent(chat, ask, waiting);
    }
  }

  describe(chat: CheckedChat): string {
    const { say, settings } = this.configuration;

    if (settings.useDiagnostics === false) {
      return say('Diagnostics are off. Remove "useDiagnostics": false from the settings to turn them on.');
    }

    const lines = listLanguages(settings.languageServers).flatMap((language) =>
      this.describeLanguage(chat.workspace, language).map((line) => `${language.name}: ${line}`),
    );

    return [...lines, this.obstacle(chat)].filter(Boolean).join('\n');
  }

  private describeLanguage(workspace: Workspace, language: Language): string[] {
    const { say } = this.configuration;
    const states = {
      busy: say('checking'),
      ready: say('running'),
      stopped: say('starts at the next edit'),
      abandoned: say('failed too often, and stays off'),
    };
    const used = this.checkersOf(workspace).filter(
      ({ installation }) => installation.language.name === language.name,
    );

    if (used.length > 0) {
      return used.map(({ installation, state, failures }) => {
        const failure = failures.length > 0 ? `. ${say('Last failure: {0}', failures.at(-1) ?? '')}` : '';

        return `${displayPath(workspace, installation.path)}, ${states[state]}${failure}`;
      });
    }

    const found = findServer(workspace, language, workspace.root);
    const commands = language.programs.map(({ command }) => command).join(', ');

    return [
      found
        ? `${displayPath(workspace, found.path)}, ${say('not started')}`
        : say('no server found (looked for {0})', commands),
    ];
  }

  private languageOf(path: string): Language | undefined {
    return listLanguages(this.configuration.settings.languageServers).find((each) =>
      languageIdOf(each, path),
    );
  }

  private checkersOf({ root }: Workspace): Checker[] {
    return this.checkers.filter(({ workspace }) => workspace.root === root);
  }

  /** Guard lets the model write without asking only because what it then runs is confined, and a server is not. */
  private isHeldByGuard({ permissionState }: CheckedChat): boolean {
    return permissionState.guard && !permissionState.yolo && !this.isAllowedUnderGuard;
  }

  /** Why no server may run now. */
  private obstacle(chat: CheckedChat): string | undefined {
    const { say, options } = this.configuration;

    if (options.sandbox) {
      return say('Language servers are off under --sandbox, as they would run project code outside it.');
    }

    if (options.interactive && (!this.trust.isGiven || this.isHeldByGuard(chat))) {
      return say('Language servers are off until you allow them, with /diagnostics allow.');
    }

    if (!this.trust.isGiven) {
      return say(
        'Language servers are off until this folder is trusted. Pass --trust to check edits with them.',
      );
    }

    return this.isHeldByGuard(chat)
      ? say('Language servers are off under Guard until you allow them, as they run outside the sandbox.')
      : undefined;
  }

  private async seekConsent(chat: CheckedChat, ask: Ask, { path }: Installation): Promise<void> {
    const { say, options } = this.configuration;
    const details = say(
      '{0} can check each edit for new errors. It runs outside the sandbox and can run code from this folder, including what the model writes.',
      displayPath(chat.workspace, path),
    );

    if (options.sandbox || !(await this.trust.request(ask, details))) {
      return;
    }

    if (options.interactive && this.isHeldByGuard(chat)) {
      this.guardQuestion ??= ask({
        kind: 'confirm',
        title: say('Run language servers under Guard?'),
        details,
      }).then((answer) => {
        this.isAllowedUnderGuard = answer === true;
      });
      await this.guardQuestion;
    }
  }

  private async checkerFor(chat: CheckedChat, turn: Turn, path: string): Promise<Checker | undefined> {
    const { workspace } = chat;
    const { say } = this.configuration;
    const language = this.languageOf(path);
    const installation = language && findServer(workspace, language, dirname(path));

    if (!installation && language?.isConfigured) {
      const advice = say(
        'No language server was found for {0}. Check languageServers in the settings.',
        language.name,
      );

      chat.root.tellOnce('warning', advice);
    }

    if (!installation || turn.signal.aborted) {
      return undefined;
    }

    this.lastWanted = installation;
    await this.seekConsent(chat, turn.ask, installation);

    const obstacle = this.obstacle(chat);

    if (obstacle) {
      chat.root.tellOnce('info', obstacle);
      await this.stop(workspace.root);

      return undefined;
    }

    const { Checker } = await import('./checker.ts');
    const existing = this.checkersOf(workspace).find(
      (checker) =>
        checker.installation.path === installation.path &&
        checker.installation.language.name === language.name,
    );
    const checker = existing ?? new Checker(installation, workspace);

    if (!existing) {
      this.checkers.push(checker);
    }

    return checker;
  }

  private tellFailures({ workspace, root }: CheckedChat): void {
    for (const checker of this.checkersOf(workspace)) {
      const [failure] = checker.failures;

      if (failure !== undefined && !this.toldOf.has(checker)) {
        this.toldOf.add(checker);
        root.tellOnce(
          'warning',
          this.configuration.say(
            'The language server {0} failed ({1}). Later edits restart it at most twice; /diagnostics shows its state.',
            basename(checker.installation.path),
            failure,
          ),
        );
      }
    }
  }
}
