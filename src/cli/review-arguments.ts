/** The grammar of `banana review`. */
import { type Command, Option } from 'commander';
import type { ReviewOptions } from '../frontends/review/main.ts';
import { SEVERITIES } from '../protocol/findings.ts';
import type { SharedFlags } from './server-arguments.ts';

export interface ReviewInvocation {
  command: 'review';
  flags: SharedFlags & ReviewOptions;
}

export function addReviewCommand(
  program: Command,
  withSharedFlags: (command: Command) => Command,
  choose: (invocation: ReviewInvocation) => void,
): void {
  const review = program
    .command('review')
    .description('have a model find faults in some changes, and exit with 4 if it does')
    .argument(
      '[target...]',
      'uncommitted (the default), branch [base], a commit, or a range such as main..HEAD',
    )
    .option('--json', 'print the report as JSON')
    .option('--focus <text>', 'what to look at most')
    .addOption(
      new Option('--fail-on <severity>', 'the slightest finding that fails')
        .choices([...SEVERITIES, 'never'])
        .default('medium'),
    );

  withSharedFlags(review).action((words: string[]) =>
    choose({
      command: 'review',
      flags: { ...review.optsWithGlobals(), target: words.length > 0 ? words.join(' ') : 'uncommitted' },
    }),
  );
}
