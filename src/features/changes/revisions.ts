/** Turns the names of branches and commits into the two ends of a comparison. */
import type { Say } from '../../i18n/language.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type Git, textFrom } from '../../workspace/staging.ts';

const USUAL_BASES = ['origin/HEAD', 'origin/main', 'origin/master', 'main', 'master'];
const SHORT_ID = 8;

export type GitTarget =
  | { kind: 'uncommitted' }
  | { kind: 'branch'; base?: string }
  | { kind: 'commit'; revision: string }
  | { kind: 'range'; from: string; to: string }
  /** A branch, or else a commit. */
  | { kind: 'name'; revision: string };

export interface Ends {
  title: string;
  /** Undefined when the changes start from nothing. */
  from?: string;
  /** The last commit that is part of the changes, if any is. */
  tip?: string;
  /** The changes go on to the working files. */
  hasUncommitted: boolean;
}

export function commitNamed(git: Git, revision: string): Promise<string | undefined> {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`];

  // A leading `^` would be printed back with the id.
  return textFrom(git, ...args).then(
    (id) => (/^[\da-f]+$/.test(id) ? id : undefined),
    () => undefined,
  );
}

export class Revisions {
  constructor(
    private readonly git: Git,
    private readonly say: Say,
  ) {}

  async endsOf(target: GitTarget): Promise<Ends> {
    const { git, say } = this;

    switch (target.kind) {
      case 'uncommitted':
        return {
          title: say('Uncommitted changes'),
          from: await commitNamed(git, 'HEAD'),
          hasUncommitted: true,
        };
      case 'branch':
        return this.branch(target.base ?? (await this.usualBase()));
      case 'commit':
        return this.commit(await this.find(target.revision));
      case 'range':
        return this.range(target.from, target.to);
      case 'name':
        return this.named(target.revision);
    }
  }

  private async find(revision: string): Promise<string> {
    const commit = await commitNamed(this.git, revision);

    if (!commit) {
      throw new BananaError(
        'not_found',
        this.say(
          'There is no branch or commit "{0}". A target is turn, chat, uncommitted, branch [base], a commit, or a range such as main..HEAD.',
          revision,
        ) + (await this.shallowAdvice()),
      );
    }

    return commit;
  }

  private async shallowAdvice(): Promise<string> {
    return (await textFrom(this.git, 'rev-parse', '--is-shallow-repository')) === 'true'
      ? ` ${this.say('This clone is shallow: git fetch --unshallow gets its history.')}`
      : '';
  }

  private async usualBase(): Promise<string> {
    for (const name of USUAL_BASES) {
      if (await commitNamed(this.git, name)) {
        return textFrom(this.git, 'rev-parse', '--abbrev-ref', name);
      }
    }

    throw new BananaError(
      'not_found',
      this.say('There is no main or master branch to compare with. Name the base, as in: branch develop'),
    );
  }

  private async branch(base: string): Promise<Ends> {
    const ends = await this.range(base, 'HEAD');

    return { ...ends, title: this.say('This branch against {0}', base), hasUncommitted: true };
  }

  /** From where the two parted, so that what the base has gained since does not show as deleted. */
  private async range(from: string, to: string): Promise<Ends> {
    const [base, tip] = [await this.find(from), await this.find(to)];
    const fork = await textFrom(this.git, 'merge-base', base, tip).catch(() => undefined);

    if (!fork) {
      throw new BananaError(
        'not_found',
        this.say('{0} and {1} have no commit in common.', from, to) + (await this.shallowAdvice()),
      );
    }

    return { title: this.say('{0} against {1}', to, from), from: fork, tip, hasUncommitted: false };
  }

  /** The commit itself names its parent: at the edge of a shallow clone, git would pass it off as the first. */
  private async commit(tip: string): Promise<Ends> {
    const [headers = ''] = (await textFrom(this.git, 'cat-file', 'commit', tip)).split('\n\n', 1);
    const parent = /^parent (\w+)$/m.exec(headers)?.[1];
    const title = this.say('Commit {0}', tip.slice(0, SHORT_ID));

    if (parent && !(await commitNamed(this.git, parent))) {
      throw new BananaError(
        'not_found',
        this.say('The parent of commit {0} is missing.', tip.slice(0, SHORT_ID)) +
          (await this.shallowAdvice()),
      );
    }

    return { title, from: parent, tip, hasUncommitted: false };
  }

  /** The base's own name means this branch against it, and another branch's means that one against the base. */
  private async named(revision: string): Promise<Ends> {
    const commit = await this.find(revision);
    const isBranch =
      !revision.endsWith('HEAD') &&
      /^refs\/(heads|remotes)\//.test(
        await textFrom(
          this.git,
          'rev-parse',
          '--verify',
          '--symbolic-full-name',
          '--end-of-options',
          revision,
        ),
      );

    if (!isBranch) {
      return this.commit(commit);
    }

    return USUAL_BASES.includes(revision) ||
      (await this.usualBase()).replace(/^origin\//, '') === revision.replace(/^origin\//, '')
      ? this.branch(revision)
      : this.range(await this.usualBase(), revision);
  }
}
