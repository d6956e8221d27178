/** Visits every place in a script where bash runs something, and follows the working directory. */
import {
  type AndOr,
  type Command,
  forEachChild,
  type Pipeline,
  parse,
  type Redirection,
  type Statement,
  type SyntaxNode,
} from 'unbash';
import { isMacOS } from '../../../platform/macos.ts';
import { IS_WINDOWS, programName } from '../../../platform/windows/names.ts';
import { Call, type Scope, type Shell } from '../call.ts';
import { isCheck } from '../checks.ts';
import { noteEvaluation } from '../evaluation.ts';
import { Findings } from '../findings.ts';
import { endsElsewhereInOldBash } from '../old-bash.ts';
import type { Argument, ProgramPart } from '../parts.ts';
import { examine } from '../programs/index.ts';
import { expandToOne, expandWord } from '../words.ts';

const MAX_WRAPPING = 16;
const MAX_WORDS = 10_000;

const DECLARES = /^(export|declare|typeset|local|readonly)$/;

/** After a `cd` that may not have happened, relative paths could mean either place. */
function settle(scope: Scope): void {
  if (scope.isDoubtful) {
    scope.cwd = undefined;
    scope.isDoubtful = false;
  }
}

function inputOf(redirects: readonly Redirection[], scope: Scope): Argument | undefined {
  const last = redirects.findLast(({ operator }) => operator.startsWith('<'));

  if (last?.type === 'HereString' && last.target && !last.descriptor) {
    return expandToOne(last.target, scope);
  }

  if (last?.type === 'HereDoc' && !last.descriptor) {
    const { text } = last.body;

    return { text, value: last.delimiter?.quoted || !/[$`\\]/.test(text) ? text : undefined };
  }

  return undefined;
}

export class Walk implements Shell {
  readonly findings = new Findings();

  private wrapping = 0;

  script(source: string, scope: Scope): void {
    this.wrapped(() => this.visit(parse(source), scope));
  }

  run(words: Argument[], scope: Scope, input?: Argument): ProgramPart | undefined {
    const [program] = words;
    const text = words
      .filter((word, index) => word.text !== words[index - 1]?.text || word.text === word.value)
      .map((word) => word.text)
      .join(' ');

    if (!program) {
      return undefined;
    }

    if (program.value === undefined || program.isGlobbed) {
      this.findings.add({ kind: 'hidden', text, why: 'names its program only when it runs' });

      return undefined;
    }

    if (words.length > MAX_WORDS) {
      throw new RangeError(`it has a command of more than ${MAX_WORDS} words`);
    }

    const name = IS_WINDOWS
      ? programName(program.value)
      : program.value.slice(program.value.lastIndexOf('/') + 1);
    const part: ProgramPart = { kind: 'program', text, name, words, conduct: 'acts' };

    this.findings.add(part);
    this.wrapped(() => examine(new Call(this, part, scope, input)));

    return part;
  }

  private wrapped(action: () => void): void {
    this.wrapping += 1;

    if (this.wrapping > MAX_WRAPPING) {
      throw new RangeError(`it has more than ${MAX_WRAPPING} commands wrapped in one another`);
    }

    action();
    this.wrapping -= 1;
  }

  private visitChildren(node: SyntaxNode, scope: Scope): void {
    forEachChild(node, (child) => this.visit(child, scope));
  }

  private visit(node: SyntaxNode, scope: Scope): void {
    noteEvaluation(this, node, scope);

    const isSubstitution = node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution';

    if (isSubstitution && isMacOS() && endsElsewhereInOldBash(node.text)) {
      const why = 'has a bracket or quote that bash 3.2 reads in another way';

      this.findings.parts.push({ kind: 'hidden', text: node.text, why });
    }

    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        this.visitStatements(node.commands, scope);
        break;
      case 'AndOr':
        this.visitChain(node, scope);
        break;
      case 'Pipeline':
        this.visitPipeline(node, scope);
        break;
      case 'Command':
        this.visitCommand(node, scope);
        break;
      case 'Redirected':
        for (const redirect of node.redirects) {
          this.visit(redirect, scope);
        }

        this.visitBranches([node.command], scope);
        break;
      case 'Subshell':
        this.visitChildren(node, { ...scope });
        break;
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
      case 'Coproc':
      case 'Function':
        // `${ command; }` runs in this shell, so its `cd` would last.
        this.visitBody(node, 'text' in node && node.text.startsWith('${') ? scope : { ...scope });
        break;
      case 'If':
      case 'Elif':
      case 'Case':
      case 'For':
      case 'ArithmeticFor':
      case 'Select':
      case 'While':
        this.visitBody(node, scope);
        break;
      default:
        this.visitChildren(node, scope);
    }
  }

  private visitStatements(statements: readonly Statement[], scope: Scope): void {
    for (const statement of statements) {
      const start = this.findings.parts.length;

      this.visit(statement.command, statement.background ? { ...scope } : scope);
      settle(scope);

      if (statement.background || statement !== statements.at(-1)) {
        this.findings.mask(start);
      }
    }
  }

  private visitPipeline({ commands, prefixes }: Pipeline, scope: Scope): void {
    const isNegated = prefixes.some(({ type }) => type === 'Negation');

    for (const command of commands) {
      const start = this.findings.parts.length;

      this.visit(command, commands.length > 1 ? { ...scope } : scope);

      if (isNegated || command !== commands.at(-1)) {
        this.findings.mask(start);
      }
    }

    if (isNegated) {
      settle(scope);
    }
  }

  private visitChain({ commands, operators }: AndOr, scope: Scope): void {
    const { findings } = this;
    let unmasked = findings.parts.length;

    for (const [index, command] of commands.entries()) {
      const start = findings.parts.length;
      const isFallback = operators[index - 1] === '||';

      if (isFallback) {
        settle(scope);
        this.visitBranches([command], scope);
      } else {
        const before = scope.cwd;

        this.visit(command, scope);
        scope.isDoubtful ||= index > 0 && scope.cwd !== before;
      }

      // After `check &&`, a failure is still a check's as long as only checks and `echo` follow.
      const programs = findings.parts.slice(start).filter((part) => part.kind === 'program');
      const keepsMeaning = programs.some(isCheck) || programs.every(({ name }) => name === 'echo');

      if (isFallback || !keepsMeaning) {
        findings.mask(unmasked, isFallback ? undefined : start);
        unmasked = start;
      }
    }
  }

  /** For children that may run any number of times, or not at all. */
  private visitBody(node: SyntaxNode, scope: Scope): void {
    const start = this.findings.parts.length;
    const before = scope.cwd;
    const children: SyntaxNode[] = [];

    forEachChild(node, (child) => children.push(child));
    this.visitBranches(children, scope);
    this.findings.mask(start);

    if (scope.cwd !== before && ['For', 'ArithmeticFor', 'Select', 'While'].includes(node.type)) {
      this.findings.add({ kind: 'file', text: 'cd in a loop', access: 'list' });
    }
  }

  private visitBranches(nodes: readonly SyntaxNode[], scope: Scope): void {
    for (const node of nodes) {
      const branch = { ...scope };

      this.visit(node, branch);
      scope.cwd = branch.cwd === scope.cwd ? scope.cwd : undefined;
    }
  }

  private visitCommand(command: Command, scope: Scope): void {
    this.visitChildren(command, scope);

    const before = scope.cwd;
    // The assignment itself has been visited, so the builtin needs only the name.
    const declares = DECLARES.test(command.name?.value ?? '');
    const words = [command.name ?? [], command.args]
      .flat()
      .flatMap((word) =>
        word.type === 'Word'
          ? expandWord(word, scope)
          : [{ text: word.text, value: declares ? word.name : undefined }],
      );

    this.run(words, scope, inputOf(command.redirects, scope));
    scope.isDoubtful ||= scope.cwd !== before && command.redirects.length > 0;
  }
}
