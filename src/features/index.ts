import type { Subcommand } from '../engine/command.ts';
import type { EngineOptions } from '../engine/configuration/options.ts';
import { createEngine } from '../engine/engine.ts';
import type { Configure, FeatureFactory } from '../engine/feature.ts';
import type { Client } from '../protocol/client/client.ts';
import { attemptsFeature } from './attempts/index.ts';
import { backgroundFeature } from './background/index.ts';
import { basicsFeature } from './basics/index.ts';
import { browserFeature } from './browser/index.ts';
import { changesFeature } from './changes/index.ts';
import { chatsFeature } from './chats/index.ts';
import { checkFeature } from './check/index.ts';
import { clientToolsFeature } from './client-tools/index.ts';
import { compactionFeature } from './compaction/index.ts';
import { customCommandsFeature } from './custom-commands/index.ts';
import { diagnosticsFeature } from './diagnostics/index.ts';
import { helpFeature } from './help/index.ts';
import { hooksFeature } from './hooks/index.ts';
import { imagesFeature } from './images/index.ts';
import { importsFeature } from './imports/index.ts';
import { instructionsFeature } from './instructions/index.ts';
import { jobsFeature } from './jobs/index.ts';
import { mcpFeature } from './mcp/index.ts';
import { memoryFeature } from './memory/index.ts';
import { mentionsFeature } from './mentions/index.ts';
import { permissionsFeature } from './permissions/index.ts';
import { phoneFeature } from './phone/index.ts';
import { planningFeature } from './planning/index.ts';
import { pluginsFeature } from './plugins/index.ts';
import { proofFeature } from './proof/index.ts';
import { reviewFeature } from './review/index.ts';
import { reviewerFeature } from './reviewer/index.ts';
import { settingsFeature } from './settings/index.ts';
import { setupFeature } from './setup/index.ts';
import { situationFeature } from './situation/index.ts';
import { skillsFeature } from './skills/index.ts';
import { smallModelsFeature } from './small-models/index.ts';
import { subAgentsFeature } from './sub-agents/index.ts';
import { undoFeature } from './undo/index.ts';
import { userShellFeature } from './user-shell/index.ts';
import { visionFeature } from './vision/index.ts';
import { voiceFeature } from './voice/index.ts';
import { weakenedFeature } from './weakened/index.ts';
import { webFeature } from './web/index.ts';
import { workspaceFeedFeature } from './workspace-feed/index.ts';

type ListedFeature = FeatureFactory & {
  loadSubcommand?(configure: Configure): Promise<Subcommand>;
  /** What its `start` adds to the configuration, for a subcommand, which starts no engine. */
  configure?: Configure;
};

/**
 * In the order in which they act. The phone marks its texts as literal before mentions are read. Compaction follows
 * all that add messages, and what comes from outside is last, so that it can take no name of ours.
 */
const FEATURES: readonly ListedFeature[] = [
  importsFeature,
  backgroundFeature,
  basicsFeature,
  setupFeature,
  planningFeature,
  permissionsFeature,
  undoFeature,
  changesFeature,
  userShellFeature,
  settingsFeature,
  chatsFeature,
  instructionsFeature,
  situationFeature,
  workspaceFeedFeature,
  memoryFeature,
  skillsFeature,
  helpFeature,
  phoneFeature,
  mentionsFeature,
  visionFeature,
  webFeature,
  browserFeature,
  imagesFeature,
  voiceFeature,
  subAgentsFeature,
  jobsFeature,
  smallModelsFeature,
  checkFeature,
  hooksFeature,
  diagnosticsFeature,
  proofFeature,
  weakenedFeature,
  reviewFeature,
  reviewerFeature,
  attemptsFeature,
  clientToolsFeature,
  compactionFeature,
  mcpFeature,
  customCommandsFeature,
  pluginsFeature,
];

/** The engine with all of Banana's features. */
export function createBanana(options: EngineOptions): Client {
  return createEngine(options, FEATURES);
}

export function loadSubcommands(): Promise<Subcommand[]> {
  const configure: Configure = (services) =>
    Promise.all(FEATURES.map((feature) => feature.configure?.(services)));

  return Promise.all(FEATURES.flatMap((feature) => feature.loadSubcommand?.(configure) ?? []));
}
