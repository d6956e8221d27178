import type { RunContext, Tool, ToolOutput } from '../../agent/tool.ts';
import { isBetaOn } from '../../config/betas.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { definitionFolders } from '../../workspace/definitions/definition-folders.ts';
import { BUILT_IN_ROLES, type Delegation, delegateTask, type Role } from './tool.ts';

/** Sub-agents at once under one chat. Further ones wait. */
const MAX_RUNNING = 4;

export function subAgentsFeature({
  configuration,
  trust,
  servers,
}: Pick<FeatureServices, 'configuration' | 'trust' | 'servers'>): Feature {
  async function findRoles(session: ChatContext): Promise<readonly Role[]> {
    const folders = definitionFolders('agents', trust.definitionPlaces(session.workspace));

    if (folders.length === 0) {
      return BUILT_IN_ROLES;
    }

    const { readRoles } = await import('./role-files.ts');

    return readRoles(folders, servers(), (text) => session.root.tellOnce('warning', text));
  }

  function attach(session: ChatContext): ChatFeature {
    const running = new Set<Promise<unknown>>();

    async function run(delegation: Delegation, context: RunContext): Promise<ToolOutput> {
      const { delegate } = await import('./delegate.ts');
      // A server whose tools the role names may have connected since the turn began.
      const role =
        (await findRoles(session)).find(({ name }) => name === delegation.role.name) ?? delegation.role;

      while (running.size >= MAX_RUNNING) {
        await Promise.race(running);
      }

      const output = delegate(session, { ...delegation, role }, context);
      const place: Promise<unknown> = output.catch(() => {}).finally(() => running.delete(place));

      running.add(place);

      return output;
    }

    return {
      async tools(): Promise<Tool[]> {
        // A child may delegate, and its children may not.
        const isTooDeep = session.parent?.parent !== undefined;

        return isBetaOn(configuration.settings, 'delegate_task') && !isTooDeep
          ? [delegateTask(await findRoles(session), run)]
          : [];
      },
    };
  }

  return { attach };
}
