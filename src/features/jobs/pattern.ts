/** Looks for a model's regular expression in a job's output, without letting it hang the process. */
import { createContext, Script } from 'node:vm';
import { withoutControlCodes } from '../../workspace/processes/plain-text.ts';

/** What one search may take. It blocks the process, and a sound pattern needs about a millisecond. */
const SEARCH_LIMIT_MS = 500;
const MAX_PATTERN_CHARACTERS = 1000;

const SEARCH = new Script('expression.test(text)');

/** Smart case, like `search_files`. What is no regular expression is taken as plain text. */
function compile(pattern: string): RegExp {
  // A leading `.*` changes no answer, and makes a search quadratic.
  const source = pattern.replace(/^\(\?i\)/, '').replace(/^\.\*\??(?=.)/, '');
  const isExact = !pattern.startsWith('(?i)') && /\p{Lu}/u.test(source.replace(/\\./g, ''));
  const flags = isExact ? 'm' : 'im';

  try {
    return new RegExp(source, flags);
  } catch {
    return new RegExp(source.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), flags);
  }
}

/** The result tells whether raw output holds a match. It throws when the pattern is too slow. */
export function matcherFor(pattern: string): (output: string) => boolean {
  if (pattern.length > MAX_PATTERN_CHARACTERS) {
    throw new Error(
      `The pattern is over ${MAX_PATTERN_CHARACTERS} characters. Give a few words of the line.`,
    );
  }

  const context = createContext({ expression: compile(pattern), text: '' });

  return (output): boolean => {
    context.text = withoutControlCodes(output).replace(/\r+\n?/g, '\n');

    try {
      return context.text !== '' && SEARCH.runInContext(context, { timeout: SEARCH_LIMIT_MS }) === true;
    } catch {
      throw new Error(
        'The pattern takes too long to search for. The job goes on: wait again with plain words.',
      );
    }
  };
}
