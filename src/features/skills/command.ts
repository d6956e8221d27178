/** `/skills`: the skills that are loaded, and why others are not. */
import { join } from 'node:path';
import type { Say } from '../../i18n/language.ts';
import {
  type DefinitionPlaces,
  definitionFolders,
  projectFolders,
} from '../../workspace/definitions/definition-folders.ts';
import { loadSkills } from './catalogue.ts';

export function describeSkills(places: DefinitionPlaces, say: Say): string {
  const { skills, skipped } = loadSkills(definitionFolders('skills', places));
  const untrusted = projectFolders('skills', places).filter(({ isTrusted }) => !isTrusted);
  const none = say(
    'There are no skills in {0}. /skill-creator writes one.',
    join(places.configDirectory, 'skills'),
  );

  return [
    ...(skills.length === 0 ? [none] : skills.map(({ name, description }) => `${name}: ${description}`)),
    ...skipped.map(({ path, reason }) => say('Skipped {0}: {1}.', path, reason)),
    ...untrusted.map(({ path }) => say('Skipped {0}: this folder is not trusted.', path)),
  ].join('\n');
}
