import type { ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { productVariable } from '../../platform/environment.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { entriesNamed } from '../../workspace/definitions/any-case.ts';
import type { InstructionReader } from './imports.ts';
import { MERGED_FILES, nestedFilesFor, nestedNotesIn, OWN_FILE, systemPromptPaths } from './places.ts';

export { OWN_FILE, pathOfFile } from './places.ts';

const SWITCHED_OFF = /^\s*(0|false|)\s*$/i;

const COMMANDS: readonly Command[] = [
  {
    name: '/init',
    description: 'Summarise the project into BANANA.md',
    betweenTurns: true,
    run: async (context) => (await import('./init-command.ts')).initialise(context),
  },
  {
    name: '/instructions',
    description: 'List the instruction files that are loaded',
    async run({ session }): Promise<CommandResult> {
      const { describeInstructions } = await import('./loading.ts');

      return { text: await describeInstructions(await readerFor(session), session.chat.history.messages) };
    },
  },
];

async function readerFor(session: ChatContext): Promise<InstructionReader> {
  const { configuration } = session;

  return {
    workspace: session.workspace,
    configDirectory: configuration.directories.config,
    imported: configuration.imported.instructions,
    keys: await knownKeys(configuration),
    say: configuration.say,
    warn: (text): void => session.tellOnce('warning', text),
  };
}

function attach(session: ChatContext): ChatFeature {
  if (session.isIndependent) {
    return {};
  }

  const { chat, workspace, configuration } = session;
  const nested = new Set(nestedNotesIn(chat.history.messages).keys());

  return {
    async sections(): Promise<Record<string, string>> {
      const places = {
        configDirectory: configuration.directories.config,
        imported: configuration.imported.instructions,
      };

      if (systemPromptPaths(workspace.root, places).length === 0) {
        return {};
      }

      const { headingOf, systemPromptInstructions } = await import('./loading.ts');
      const files = await systemPromptInstructions(await readerFor(session));

      return Object.fromEntries(files.map(({ name, text }) => [headingOf(name), text]));
    },

    afterCall(_turn, { prepared }, output): ToolOutput {
      for (const name of prepared.effects.flatMap((effect) =>
        nestedFilesFor(workspace.root, effect, configuration.imported.instructions),
      )) {
        nested.add(name);
      }

      return output;
    },

    async beforeStep(): Promise<void> {
      if (nested.size > 0) {
        const { tellNested } = await import('./loading.ts');

        await tellNested(await readerFor(session), chat, nested);
      }
    },
  };
}

export function instructionsFeature({
  configuration,
  ask,
  emit,
}: Pick<FeatureServices, 'configuration' | 'ask' | 'emit'>): Feature {
  async function start(): Promise<void> {
    const { options, root, say } = configuration;
    const { env } = options.host;
    const isScripted = [env.CI, productVariable(env, 'NONINTERACTIVE')].some(
      (value = '') => !SWITCHED_OFF.test(value),
    );

    if (
      options.interactive &&
      !isScripted &&
      [OWN_FILE, ...MERGED_FILES].some((name) => entriesNamed(root, name).length > 0)
    ) {
      const { offerMerges } = await import('./merge.ts');
      const warn = (text: string): void => emit({ type: 'notice', level: 'warning', text });

      await offerMerges({ workspace: openWorkspace(configuration, 'start'), configuration, ask, say, warn });
    }
  }

  return { start, attach, commands: async (): Promise<readonly Command[]> => COMMANDS };
}
