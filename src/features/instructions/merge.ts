/** Offers to keep copies of other tools' instruction files in `BANANA.md`. */

import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Say } from '../../i18n/language.ts';
import { hashOf, writeAtomically } from '../../platform/files.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { append, blocksIn, formatBlock, lineEndOf, withoutBlocks } from './blocks.ts';
import { type OwnFile, openOwnFile } from './own-file.ts';
import { AGENTS_FILE, MERGED_FILES, OWN_FILE, pathOfFile } from './places.ts';

interface MergeContext {
  workspace: Workspace;
  configuration: Configuration;
  ask: Ask;
  say: Say;
  warn(text: string): void;
}

interface MergeOffer {
  title: string;
  details?: string;
  /** What a no is remembered for, in this folder. */
  topic: string;
  /** What `BANANA.md` would become. */
  text: string;
}

function offerFor(
  { workspace, configuration, say }: MergeContext,
  own: OwnFile,
  source: string,
): MergeOffer | undefined {
  const file = readTextFile(pathOfFile(workspace.root, source), workspace);
  const blocks = blocksIn(own.text);
  const block = blocks.find((each) => each.source === source);

  if (!file?.text.trim()) {
    return (
      block && {
        title: say('{0} is gone or empty. Remove its copy from BANANA.md?', source),
        topic: `remove ${source} ${block.hash}`,
        text: withoutBlocks(own.text, [block]),
      }
    );
  }

  const hash = hashOf(file.bytes);
  const copy = formatBlock(source, hash, file.text);

  if (file.realPath === own.realPath || (block ? block.hash === hash : own.text.includes(`sha256:${hash}`))) {
    return undefined;
  }

  if (block) {
    return {
      title: say('{0} has changed. Replace its copy in BANANA.md?', source),
      topic: `replace ${source} ${block.hash}`,
      text:
        own.text.slice(0, block.start) +
        copy.replaceAll('\n', lineEndOf(own.text)) +
        own.text.slice(block.end),
    };
  }

  return {
    title: say('Merge {0} into BANANA.md?', source),
    details:
      source === AGENTS_FILE || configuration.imported.instructions
        ? say('Banana reads {0} either way. After a no, it does not ask again.', source)
        : say('Banana follows {0} only once it is merged.', source),
    topic: 'merge',
    text: append(own.text, copy),
  };
}

export async function offerMerges(context: MergeContext): Promise<void> {
  const { workspace, configuration, ask, say, warn } = context;
  const { directories, origin } = configuration;
  const markOf = ({ topic }: MergeOffer): string =>
    join(directories.config, 'declined-merges', hashOf(`${origin}\0${topic}`));

  for (const source of MERGED_FILES) {
    let own: OwnFile;

    try {
      own = openOwnFile(workspace);
    } catch (error) {
      return warn(say('Nothing can be merged into {0}: {1}.', OWN_FILE, messageOf(error)));
    }

    try {
      const offer = offerFor(context, own, source);

      if (!offer || existsSync(markOf(offer))) {
        continue;
      }

      const answer = await ask({ kind: 'confirm', title: offer.title, details: offer.details });

      if (answer === null) {
        return;
      }

      if (answer) {
        writeOffer(own, offer, context);
      } else {
        mkdirSync(dirname(markOf(offer)), { recursive: true, mode: 0o700 });
        writeAtomically(markOf(offer), `${origin}\n`);
      }
    } catch (error) {
      warn(say('{0} was not merged: {1}.', source, messageOf(error)));
    }
  }
}

function writeOffer(own: OwnFile, { text }: MergeOffer, { say, warn }: MergeContext): void {
  try {
    own.write(text);
  } catch (error) {
    warn(say('BANANA.md was left as it is: {0}.', messageOf(error)));
  }
}
