/** Finds the text that a command line spells out and sends to a file, by a redirect or through `tee`. */
import { basename } from 'node:path';
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word } from 'unbash';
import { realPathFrom } from '../../../permissions/shell/globs.ts';
import { expandToOne, type ShellState } from '../../../permissions/shell/words.ts';

const SHELLS = /^(?:ba|da|z)?sh$/;
const WRAPPERS = /^(?:sudo|command|env|builtin)$/;
const OWN_SCOPE = /^(?:Subshell|CommandExpansion|ProcessSubstitution|Function)$/;
const COMPUTED_WORD = /^"?(?:\$\((?!cat <<)|`|\$\{?\w+\}?"?$)/;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\\': '\\' };

interface Output {
  /** Variables and substitutions stay as they were written. */
  text: string;
  /** Printed by `echo` or `printf`, as opposed to a here-document. */
  isEchoed: boolean;
}

export interface ShellWrite extends Output {
  path: string;
  appends: boolean;
  /** An earlier part of the line removes, moves or copies the file, so its text is not lost by mistake. */
  isSetAside: boolean;
}

function joined(outputs: (Output | undefined)[]): Output | undefined {
  return outputs.every((output) => output !== undefined)
    ? { text: outputs.map(({ text }) => text).join(''), isEchoed: outputs.every(({ isEchoed }) => isEchoed) }
    : undefined;
}

function withEscapes(text: string): string {
  return text.replace(/\\([nt\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

function echoed(args: string[]): string {
  const start = args.findIndex((word) => !/^-[neE]+$/.test(word));
  const text = start === -1 ? '' : args.slice(start).join(' ');
  const options = args.slice(0, start).join('');

  return (options.includes('e') ? withEscapes(text) : text) + (options.includes('n') ? '' : '\n');
}

/** `printf` repeats its format until the values run out. */
function printed([format = '', ...values]: string[]): string {
  let text = '';
  let next = 0;

  do {
    text += withEscapes(format).replace(/%(?:%|[-\d.]*[a-z])/g, (slot) => {
      const value = slot === '%%' ? '%' : (values[next++] ?? '');

      return slot === '%b' ? withEscapes(value) : value;
    });
  } while (next > 0 && next < values.length);

  return text;
}

function inputOf(redirects: readonly Redirection[], piped: Output | undefined): Output | undefined {
  const last = redirects.findLast(({ operator }) => operator.startsWith('<'));

  switch (last?.type) {
    case undefined:
      return piped;
    case 'HereString':
      return { text: `${last.target?.value ?? ''}\n`, isEchoed: true };
    case 'HereDoc': {
      const body = last.operator === '<<-' ? last.body.text.replace(/^\t+/gm, '') : last.body.text;

      return { text: last.delimiter?.quoted ? body : body.replace(/\\([$`\\])/g, '$1'), isEchoed: false };
    }
    default:
      return undefined;
  }
}

/** Each `visit` returns what its node prints, where the line shows that. */
class WriteFinder {
  readonly writes: ShellWrite[] = [];
  private readonly setAside = new Set<string | undefined>();

  visit(node: SyntaxNode, state: ShellState, piped?: Output): Output | undefined {
    switch (node.type) {
      case 'Command':
        return this.redirect(node.redirects, state, this.visitCommand(node, state, piped));
      case 'Redirected':
        return this.redirect(node.redirects, state, this.visit(node.command, state));
      case 'Pipeline':
        return node.commands.reduce<Output | undefined>(
          (input, command) => this.visit(command, node.commands.length > 1 ? { ...state } : state, input),
          undefined,
        );
      default: {
        const scope = OWN_SCOPE.test(node.type) ? { ...state } : state;
        const outputs: (Output | undefined)[] = [];

        forEachChild(node, (child) => outputs.push(this.visit(child, scope)));

        return outputs.length > 0 ? joined(outputs) : undefined;
      }
    }
  }

  private visitCommand(command: Command, state: ShellState, piped?: Output): Output | undefined {
    const words = [command.name ?? [], command.args].flat().filter((word) => word.type === 'Word');
    const [program, ...rest] = words.slice(words.findIndex(({ value }) => !WRAPPERS.test(value)));
    const name = basename(program?.value ?? '');
    const args = rest.map(({ value }) => value);
    const input = inputOf(command.redirects, piped);
    const paths = (): (string | undefined)[] =>
      rest.filter(({ value }) => !value.startsWith('-')).map((word) => pathOf(word, state));

    // As in `echo "$(jq . a.json)" > a.json`, where the text is another program's.
    const isComputed = rest.some(({ text }) => COMPUTED_WORD.test(text));

    switch (name) {
      case 'echo':
        return isComputed ? undefined : { text: echoed(args), isEchoed: true };
      case 'printf':
        return isComputed
          ? undefined
          : { text: printed(args[0] === '--' ? args.slice(1) : args), isEchoed: true };
      case 'cat':
        return args.every((word) => word === '-') ? input : undefined;
      case 'tee':
        for (const path of paths()) {
          this.note(path, input, args.includes('-a') || args.includes('--append'));
        }

        return input;
      case 'cd':
      case 'pushd':
      case 'popd':
        state.cwd = paths()[0];
        break;
      case 'rm':
        for (const path of paths()) {
          this.setAside.add(path);
        }
        break;
      case 'mv':
      case 'cp':
        this.carry(paths());
        break;
    }

    const flag = args.findIndex((word) => /^-[a-z]*c$/.test(word));
    const script = flag === -1 ? input?.text : args[flag + 1];

    return SHELLS.test(name) && script ? this.visit(parse(script), { ...state }) : undefined;
  }

  private redirect(
    redirects: readonly Redirection[],
    state: ShellState,
    output: Output | undefined,
  ): Output | undefined {
    const last = redirects.findLast(
      ({ operator, descriptor }) =>
        /^(?:&?>>?|>\|)$/.test(operator) &&
        (!descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1)),
    );

    if (last?.type !== 'Redirect' || !last.target) {
      return output;
    }

    this.note(pathOf(last.target, state), output, last.operator.endsWith('>>'));

    return { text: '', isEchoed: true };
  }

  /** Text that the line has written to a file goes wherever that file is then moved or copied. */
  private carry(paths: (string | undefined)[]): void {
    for (const source of paths.slice(0, -1)) {
      this.setAside.add(source);

      for (const write of this.writes.filter(({ path }) => path === source)) {
        this.note(paths.at(-1), write, write.appends);
      }
    }
  }

  private note(path: string | undefined, output: Output | undefined, appends: boolean): void {
    if (path && output) {
      this.writes.push({ ...output, path, appends, isSetAside: this.setAside.has(path) });
    }
  }
}

function pathOf(word: Word, state: ShellState): string | undefined {
  const { value } = expandToOne(word, state);

  return value ? realPathFrom(state.cwd, value) : undefined;
}

/** In the order of the line. What another program prints, as in `make > build.log`, is not among them. */
export function shellWrites(command: string, state: ShellState): ShellWrite[] {
  const finder = new WriteFinder();

  try {
    finder.visit(parse(command), { ...state });
  } catch {
    // A line too deep to walk is the policy's to ask about.
  }

  return finder.writes;
}
