/** A target names some changes: `turn`, `chat`, `uncommitted`, `branch [base]`, a commit, a branch or a range. */
import type { ChatContext } from '../../engine/chat-context.ts';
import { splitFirstWord, usageError } from '../../engine/command.ts';
import { repositoryTopOf } from '../../platform/paths.ts';
import { gitIn } from '../../workspace/staging.ts';
import type { Comparison } from './comparison.ts';
import { compareInGit } from './of-git.ts';
import { compareTurns } from './of-turns.ts';
import { commitNamed, type GitTarget } from './revisions.ts';

export { shownLines } from './file-diffs.ts';

type Target = { kind: 'turn' } | { kind: 'chat' } | GitTarget;

const RANGE = /^(.*?)\.{2,3}(.*)$/;
/** No word of a sentence looks like this, so it is a target even when git does not know it. */
const LIKE_A_REVISION = /\w\.{2,3}\w|[~^]\d*$|^origin\/|^(?=.*\d)[\da-f]{7,64}$/;

function parseTarget(text: string): Target | undefined {
  const [first, rest] = splitFirstWord(text);
  const word = first.toLowerCase();
  const [range, from, to] = RANGE.exec(first) ?? [];

  if (/\s/.test(rest)) {
    return undefined;
  }

  if (word === 'branch' || word === 'commit') {
    return word === 'branch'
      ? { kind: word, base: rest || undefined }
      : { kind: word, revision: rest || 'HEAD' };
  }

  if (rest !== '') {
    return undefined;
  }

  if (word === 'turn' || word === 'chat' || word === 'uncommitted' || word === 'all') {
    return { kind: word === 'all' ? 'chat' : word };
  }

  return range
    ? { kind: 'range', from: from || 'HEAD', to: to || 'HEAD' }
    : { kind: 'name', revision: first };
}

/** For a line that may begin with a target and go on in the user's own words. */
export async function splitTarget(
  session: ChatContext,
  line: string,
): Promise<[target: string, rest: string]> {
  const { root, options } = session.configuration;
  const top = repositoryTopOf(root);
  const [first, afterFirst] = splitFirstWord(line);
  const [second, afterSecond] = splitFirstWord(afterFirst);
  const isKnown = async (word: string): Promise<boolean> =>
    Boolean(top && word && (await commitNamed(gitIn({ top, env: options.host.env }), word)));

  if (/^(branch|commit)$/i.test(first)) {
    const isNamed = afterSecond === '' || LIKE_A_REVISION.test(second) || (await isKnown(second));

    return isNamed ? [`${first} ${second}`, afterSecond] : [first, afterFirst];
  }

  // "all" and "main" may begin a sentence, so they are targets only by themselves. "fix/parser" is no such word.
  const isPlainWord = afterFirst !== '' && /^\p{L}+$/u.test(first);
  const ends = RANGE.exec(first)?.slice(1).filter(Boolean) ?? [first];
  const isTarget =
    /^(turn|chat|uncommitted|HEAD)$/i.test(first) ||
    LIKE_A_REVISION.test(first) ||
    (afterFirst === '' && /^all$|\.\./i.test(first)) ||
    (!isPlainWord && (await isKnown(ends[0] ?? '')));

  return isTarget ? [first, afterFirst] : ['', line];
}

/** With no target: the latest turn that changed files, or else the uncommitted work. Close the result. */
export async function compare(session: ChatContext, text: string): Promise<Comparison> {
  const { root, say } = session.configuration;
  const top = repositoryTopOf(root);

  if (text.trim() === '') {
    const ofTurn = await compareTurns(session, 'turn');
    const isFound = ofTurn.files.length + ofTurn.gaps.length > 0;

    return isFound || !top ? ofTurn : compareInGit(session, top, { kind: 'uncommitted' });
  }

  const target = parseTarget(text);

  if (!target) {
    throw usageError(
      say('A target is turn, chat, uncommitted, branch [base], a commit, or a range such as main..HEAD.'),
    );
  }

  if (target.kind === 'turn' || target.kind === 'chat') {
    return compareTurns(session, target.kind);
  }

  if (!top) {
    throw usageError(say('{0} is in no git repository, so the only targets are turn and chat.', root));
  }

  return compareInGit(session, top, target);
}
