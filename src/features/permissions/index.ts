/** `/permissions`, `/guard` and `/yolo`. It also warns of a rule or a hook that waits for a tool which nothing offers. */
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';

export function permissionsFeature(services: FeatureServices): Feature {
  const { configuration } = services;

  function attach(session: ChatContext): ChatFeature {
    let isChecked = Boolean(session.parent);

    return {
      /** Only a turn knows the tools of plugins and of the client. A server that is connecting is waited for. */
      async beforeStep(turn): Promise<void> {
        const { permissions, hooks } = configuration.settings;
        const servers = services.servers();

        if (isChecked || !(permissions || hooks) || servers.some(({ state }) => state === 'connecting')) {
          return;
        }

        const { describeUnknownTools } = await import('./unknown-tools.ts');
        const offered = turn.tools.map(({ name }) => name);

        isChecked = true;

        for (const warning of describeUnknownTools(configuration, offered, servers)) {
          session.tellOnce('warning', warning);
        }
      },
      afterTurn(): void {
        isChecked = false;
      },
    };
  }

  return { attach, commands: async () => (await import('./commands.ts')).PERMISSION_COMMANDS };
}
