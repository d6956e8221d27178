/** The phone companion. Nothing of it loads until a phone is paired, or the user asks to pair one. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { ChatStatus } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import type { Companion } from './companion.ts';

export function phoneFeature({ configuration, client, emit }: FeatureServices): Feature {
  const sessions = new Set<ChatContext>();
  const tell = (level: Notice['level'], text: string): void => emit({ type: 'notice', level, text });
  let companion: Companion | undefined;

  async function load(): Promise<Companion> {
    const { Companion } = await import('./companion.ts');

    companion ??= new Companion({
      client,
      directories: configuration.directories,
      host: configuration.options.host,
      say: (english, ...values): string => configuration.say(english, ...values),
      tell,
      openChats: (): ChatStatus[] => [...sessions].map(({ status }) => status),
      hide: (text): string =>
        concealKeys(text, [...new Set([...sessions].flatMap(({ secrets }) => secrets.keys))]),

      async saveId(pairingId): Promise<void> {
        await configuration.reloadUserSettings();

        if (configuration.user.settings.remoteUuid !== pairingId) {
          await configuration.save([[['remoteUuid'], pairingId]]);
        }
      },
    });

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
      const { say, options, user } = configuration;
      const { remoteUuid } = user.settings;

      try {
        if (remoteUuid && !(await (await load()).resume(remoteUuid)) && options.interactive) {
          tell(
            'warning',
            say(
              'The saved phone pairing has no key. Run /remotetooling to pair again, or /remotetooling disconnect.',
            ),
          );
        }
      } catch (error) {
        tell('warning', messageOf(error));
      }
    },

    commands: async () => [command],

    attach(session): ChatFeature {
      if (session.parent) {
        return {};
      }

      sessions.add(session);
      companion?.mirror?.showChat(session.status);

      return {
        close(): void {
          sessions.delete(session);
          companion?.mirror?.closeChat(session.chat.id);
        },
      };
    },

    close: () => companion?.close(),
  };
}
