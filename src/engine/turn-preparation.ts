import { isDeepStrictEqual } from 'node:util';
import { concealKeys } from '../agent/secrets/concealment.ts';
import { updatePrompt } from '../agent/system-prompt.ts';
import type { Tool } from '../agent/tool.ts';
import type { Turn } from '../agent/turn.ts';
import { windowsShell } from '../platform/windows/shell.ts';
import type { ChatSettings } from '../protocol/log.ts';
import { BUILT_IN_TOOLS, TERMINAL_TOOLS } from '../tools/built-in/index.ts';
import { Translator } from '../tools/dialects/index.ts';
import type { ChatContext, ChildPlan } from './chat-context.ts';
import { deliverNotes } from './checkpoints.ts';
import { knownKeys } from './configuration/keys.ts';
import type { ChatFeature } from './feature.ts';

/** Of two tools with one name, the built-in one counts, then the earlier feature's. */
export async function offeredTools(
  session: ChatContext,
  features: readonly ChatFeature[],
  child: ChildPlan | undefined,
): Promise<Tool[]> {
  const added = await Promise.all(features.map((feature) => feature.tools?.() ?? []));
  const tools = [...BUILT_IN_TOOLS, ...added.flat()];
  const withheld = [
    ...(session.permissionState.mode === 'ask' ? ['write_file', 'patch_file'] : []),
    ...(session.configuration.settings.usePatchFile === false ? ['patch_file'] : []),
    ...(session.workspace.hostShell ? TERMINAL_TOOLS.map(({ name }) => name) : []),
  ];

  const allowed = child?.tools;

  return tools
    .filter((tool) => tools.find(({ name }) => name === tool.name) === tool)
    .filter(({ name }) => !withheld.includes(name) && (allowed?.includes(name) ?? true));
}

/** In mid-turn nothing is added to the conversation, where calls may still wait for their results. */
export async function prepareTurn(
  session: ChatContext,
  features: readonly ChatFeature[],
  child: ChildPlan | undefined,
  turn: Turn,
  isMidTurn: boolean,
): Promise<void> {
  const { chat } = turn;
  const { options } = session.configuration;
  const sections = await Promise.all(features.map((feature) => feature.sections?.(turn)));
  const situation = { mode: session.permissionState.mode, workspace: session.workspace.root };
  const settings: ChatSettings = { ...session.models.remembered, ...situation };

  const keys = await knownKeys(session.configuration);
  const texts = [...sections, child?.sections].flatMap((each) => Object.entries(each ?? {}));

  session.secrets.startTurn(keys);

  if (!isDeepStrictEqual(settings, chat.settings)) {
    chat.append({ type: 'settings', settings });
  }

  const translator = new Translator(session.dialect, await offeredTools(session, features, child));

  turn.tools = translator.tools;
  turn.dialect = translator;

  if (isMidTurn) {
    return;
  }

  chat.closeUnansweredCalls();
  updatePrompt(
    chat,
    {
      ...situation,
      isSmallModel: session.dialect === 'small',
      shell: windowsShell(session.workspace.env)?.kind,
      interactive: Boolean(options.interactive || options.attended) && !session.parent,
      sections: Object.fromEntries(
        texts.map(([heading, text]) => [heading, text && concealKeys(text, keys)]),
      ),
    },
    translator.specs(),
  );
  deliverNotes(session.configuration, chat);
}
