/** The phone as a client. Nothing of it loads until a phone is paired, or the user asks to pair one. */
import { existsSync } from 'node:fs';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command, Subcommand } from '../../engine/command.ts';
import type { ChatFeature, Draft, Feature, FeatureServices } from '../../engine/feature.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Companion } from './companion.ts';
import { farewellFolder } from './farewell-folder.ts';

export function phoneFeature(services: FeatureServices): Feature {
  const { configuration, emit, lifetime } = services;
  const sessions = new Set<ChatContext>();
  const warn = (text: string): void => emit({ type: 'notice', level: 'warning', text });
  let companion: Companion | undefined;

  async function load(): Promise<Companion> {
    const { Companion } = await import('./companion.ts');

    companion ??= new Companion(services, sessions);

    return companion;
  }

  const command: Command = {
    name: '/remotetooling',
    description: 'Pair a phone by its code or a QR code; disconnect ends the pairing',
    run: async (context, argument) =>
      (await import('./command.ts')).runRemoteTooling(context, argument, await load()),
  };

  return {
    async start(): Promise<void> {
      const { say, options, user, directories } = configuration;
      const { remoteUuid } = user.settings;

      if (existsSync(farewellFolder(directories))) {
        void import('./farewells.ts').then(({ deliverSaved }) => deliverSaved(configuration, lifetime));
      }

      try {
        if (remoteUuid && !(await (await load()).resume(remoteUuid)) && options.interactive) {
          warn(
            say(
              'The saved phone pairing has no key. Run /remotetooling to pair again, or /remotetooling disconnect.',
            ),
          );
        }
      } catch (error) {
        warn(messageOf(error));
      }
    },

    commands: async () => [command],

    attach(session): ChatFeature {
      if (session.parent) {
        return {};
      }

      sessions.add(session);
      companion?.show(session);

      return {
        // An answer to a question can become a message, as the revision of a plan does.
        reviseDraft: (_turn, draft): Draft =>
          companion?.isFromPhone(session, draft.text) ? { ...draft, literal: true } : draft,
        close(): void {
          sessions.delete(session);
          companion?.hide(session);
        },
      };
    },

    close: () => companion?.close(),
  };
}

phoneFeature.loadSubcommand =
  async (): Promise<Subcommand> =>
  (program, choose): void => {
    program
      .command('remote')
      .description('let the paired phone start chats, until this is stopped')
      .action(() => choose(async (...given) => (await import('./starter.ts')).runStarter(...given), {}));
  };
