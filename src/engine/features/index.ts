import { attemptsFeature } from './attempts.ts';
import { chatsFeature } from './chats.ts';
import { checkFeature } from './check.ts';
import { compactionFeature } from './compaction.ts';
import { criticFeature } from './critic.ts';
import { customCommandsFeature } from './custom-commands.ts';
import { delegationFeature } from './delegation.ts';
import { diagnosticsFeature } from './diagnostics.ts';
import type { Feature, FeatureServices } from './feature.ts';
import { guardNamesFeature } from './guard-names.ts';
import { helpFeature } from './help.ts';
import { hooksFeature } from './hooks.ts';
import { hostFeature } from './host.ts';
import { imagesFeature } from './images.ts';
import { instructionsFeature } from './instructions.ts';
import { mcpFeature } from './mcp.ts';
import { memoryFeature } from './memory.ts';
import { mentionsFeature } from './mentions.ts';
import { planningFeature } from './planning.ts';
import { pluginsFeature } from './plugins.ts';
import { preferencesFeature } from './preferences.ts';
import { remoteFeature } from './remote.ts';
import { sightFeature } from './sight.ts';
import { skillsFeature } from './skills.ts';
import { voiceFeature } from './voice.ts';
import { webFeature } from './web.ts';
import { workspaceFeedFeature } from './workspace-feed.ts';

/**
 * In the order in which they act. Compaction follows all that add messages, and what comes from outside is last,
 * so that it can take no name of ours.
 */
const FEATURES = [
  preferencesFeature,
  planningFeature,
  chatsFeature,
  instructionsFeature,
  workspaceFeedFeature,
  memoryFeature,
  skillsFeature,
  helpFeature,
  mentionsFeature,
  sightFeature,
  webFeature,
  imagesFeature,
  voiceFeature,
  delegationFeature,
  checkFeature,
  hooksFeature,
  diagnosticsFeature,
  criticFeature,
  attemptsFeature,
  remoteFeature,
  hostFeature,
  compactionFeature,
  mcpFeature,
  customCommandsFeature,
  pluginsFeature,
  guardNamesFeature,
];

export function createFeatures(services: FeatureServices): Feature[] {
  return FEATURES.map((create) => create(services));
}
