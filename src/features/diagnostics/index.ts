import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { type Command, usageError } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { LanguageServers } from './servers.ts';
import type { EditWatcher } from './watcher.ts';

const watchers = new WeakMap<ChatContext, EditWatcher>();

/** Waits for diagnostics that are still due, and reports them. True when the model was given new errors. */
export async function reportLateErrors(session: ChatContext, turn: Turn): Promise<boolean> {
  return watchers.get(session)?.beforeEnd(turn) ?? false;
}

export function diagnosticsFeature({
  configuration,
  trust,
}: Pick<FeatureServices, 'configuration' | 'trust'>): Feature {
  const sessions = new Set<ChatContext>();
  let loading: Promise<LanguageServers> | undefined;

  function load(): Promise<LanguageServers> {
    loading ??= import('./servers.ts').then(
      ({ LanguageServers }) => new LanguageServers(configuration, trust),
    );

    return loading;
  }

  async function watcherOf(session: ChatContext): Promise<EditWatcher> {
    const servers = await load();
    const watcher = watchers.get(session) ?? servers.watch(session);

    watchers.set(session, watcher);

    return watcher;
  }

  async function detach(session: ChatContext): Promise<void> {
    const { parent, workspace } = session;
    const watcher = watchers.get(session);

    sessions.delete(session);

    if (watcher && parent?.workspace === workspace) {
      (await watcherOf(parent)).adopt(watcher);
    }

    if (![...sessions].some((other) => other.workspace.root === workspace.root)) {
      await (await loading)?.stop(workspace.root);
    }
  }

  function attach(session: ChatContext): ChatFeature {
    sessions.add(session);

    return {
      async beforeCall(turn, call): Promise<void> {
        const writes = call.prepared.effects.some(({ kind }) => kind === 'write');

        if (writes && configuration.settings.useDiagnostics !== false) {
          (await watcherOf(session)).beforeCall(turn, call);
        }
      },
      async afterCall(turn, call, output): Promise<ToolOutput> {
        if (configuration.settings.useDiagnostics === false) {
          return output;
        }

        const hasChanged = turn.journal.changedBy(call.prepared)?.length;
        const watcher = hasChanged ? await watcherOf(session) : watchers.get(session);

        return watcher?.afterCall(turn, call, output) ?? output;
      },
      beforeStep: (turn): Promise<void> | undefined => watchers.get(session)?.beforeStep(turn),
      beforeEnd: (turn): Promise<boolean> => reportLateErrors(session, turn),
      afterTurn: (): void => watchers.get(session)?.afterTurn(),
      close: (): Promise<void> => detach(session),
    };
  }

  const command: Command = {
    name: '/diagnostics',
    description: 'Show the language servers that check edits',
    async run({ session, ask, say }, argument): Promise<CommandResult> {
      if (!/^(allow)?$/i.test(argument)) {
        throw usageError(say('Type /diagnostics, or /diagnostics allow.'));
      }

      const servers = await load();

      await servers.offer(session, ask, argument !== '');

      return { text: servers.describe(session) };
    },
  };

  return {
    attach,
    commands: async (): Promise<Command[]> => [command],
    async settingsChanged(): Promise<void> {
      if (configuration.settings.useDiagnostics === false) {
        await (await loading)?.stop();
      }
    },
  };
}
