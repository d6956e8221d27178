// To prepare a git URL, npm runs a second npm in a temporary clone. Under `--global` that one is global too, so it
// installs a link to the clone, which is then deleted. This puts a real copy in the link's place.
import { existsSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { npm, root } from './npm.mjs';

const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: isSecondNpm } = process.env;
const { name } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);

// A link to the user's own checkout, as `npm link` makes, is meant.
const isTemporaryClone = basename(root).startsWith('git-clone') && root.includes('_cacache');

// The first npm prepares the clone once more, after the second has ended.
if (
  isTemporaryClone &&
  !isSecondNpm &&
  existsSync(installed) &&
  realpathSync(installed) === realpathSync(root)
) {
  unlinkSync(installed);
  process.exitCode = npm(['install', '--global', '--install-links', '--ignore-scripts', '.'], process.env);
}
