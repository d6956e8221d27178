import { attemptsFeature } from './attempts/index.ts';
import { chatsFeature } from './chats/index.ts';
import { checkFeature } from './check/index.ts';
import { compactionFeature } from './compaction/index.ts';
import { criticFeature } from './review/index.ts';
import { customCommandsFeature } from './custom-commands/index.ts';
import { delegationFeature } from './sub-agents/index.ts';
import { diagnosticsFeature } from './diagnostics/index.ts';
import type { Feature, FeatureServices } from '../engine/feature.ts';
import { guardNamesFeature } from './permissions/index.ts';
import { helpFeature } from './help/index.ts';
import { hooksFeature } from './hooks/index.ts';
import { hostFeature } from './client-tools/index.ts';
import { imagesFeature } from './images/index.ts';
import { instructionsFeature } from './instructions/index.ts';
import { mcpFeature } from './mcp/index.ts';
import { memoryFeature } from './memory/index.ts';
import { mentionsFeature } from './mentions/index.ts';
import { planningFeature } from './planning/index.ts';
import { pluginsFeature } from './plugins/index.ts';
import { preferencesFeature } from './settings/index.ts';
import { remoteFeature } from './phone/index.ts';
import { sightFeature } from './vision/index.ts';
import { skillsFeature } from './skills/index.ts';
import { voiceFeature } from './voice/index.ts';
import { webFeature } from './web/index.ts';
import { workspaceFeedFeature } from './workspace-feed/index.ts';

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
