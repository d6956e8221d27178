/** Finds the checks on a command line, and the place in its text where each can be watched. */
import { type Command, forEachChild, type Pipeline, parse, type SyntaxNode } from 'unbash';
import { forShell } from '../../platform/shell-word.ts';
import { examineCommand, type NamedCheck } from './commands.ts';

/** These only pass on what they are given, so a line that ends in one succeeds whatever came before. */
const PASSES_TEXT_ON = /^(tail|head|tee|cat|sort|uniq|cut|sed|tr|less|more)$/;
const NO_FILE = /^(\d|-|\/dev\/.*)$/;
const STOPS_EARLY = /^head\b|^[ef]?grep\b.*\s-\w*[qm]/s;
const ASKS_QUIETLY = /^[ef]?grep\b.*\s(-\w*q|--quiet)/s;

export interface FoundCheck extends NamedCheck {
  /** The variables of the loops around it, which tell its runs apart. */
  variables: string[];
  /** The line itself acts on its failure, as with `||`, `!` or `if`. */
  isHandled: boolean;
  /** What reads its output may stop early, as `head` does. */
  mayLoseReader: boolean;
  /** Something that may change files can run after it on the line. */
  precedesWriter: boolean;
}

interface Span {
  pos: number;
  end: number;
}

/** The line, or a script that it hands to another shell. */
export interface Script {
  source: string;
  /** The commands whose exit codes tell of a check. */
  watched: (Span & { check: FoundCheck })[];
  inner: (Span & { script: Script; quote(source: string): string })[];
}

export interface Findings {
  script: Script;
  /** In the order of the text. One that no script watches cannot be asked about. */
  checks: FoundCheck[];
  /** The files, as they are written, that take what the checks print. */
  logs: string[];
}

interface VisitContext {
  script: Script;
  isBash: boolean;
  isWatchable: boolean;
  isHandled: boolean;
  mayLoseReader: boolean;
  /** In a loop or a function, where the order of the text is not the order of events. */
  repeats: boolean;
  variables: string[];
  logs: string[];
}

export interface Line {
  source: string;
  home: string;
  isBash: boolean;
  /** The user's own `check`, in which a program that we do not know can be a check too. */
  isRequired: boolean;
}

function fileTargets(node: SyntaxNode): string[] {
  const redirects = node.type === 'Command' || node.type === 'Redirected' ? node.redirects : [];
  const copies = node.type === 'Command' && node.name?.value === 'tee' ? node.args : [];

  return [
    ...redirects.flatMap((each) => (each.type === 'Redirect' && each.operator !== '<' && each.target) || []),
    ...copies.filter((word) => word.type === 'Word'),
  ].map(({ value }) => value);
}

class Finder {
  readonly checks: FoundCheck[] = [];
  readonly logs = new Set<string>();

  private readonly repeating = new Map<FoundCheck, SyntaxNode>();
  private readonly writers: SyntaxNode[] = [];
  /** `kill $!` must reach the check itself, and not a shell around it. */
  private readonly signalsJobs: boolean;

  constructor(private readonly line: Line) {
    this.signalsJobs = /\b(kill|jobs|disown|fg)\b/.test(line.source);
  }

  read(source: string, around: Omit<VisitContext, 'script'>): Script {
    const script: Script = { source, watched: [], inner: [] };

    this.visit(parse(source), { ...around, script });

    return script;
  }

  finish(): void {
    for (const [check, node] of this.repeating) {
      check.precedesWriter ||= this.writers.some((writer) => writer !== node);
    }
  }

  private visit(node: SyntaxNode, around: VisitContext): void {
    const visitChildren = (change: Partial<VisitContext>): void =>
      forEachChild(node, (child) => this.visit(child, { ...around, ...change }));

    switch (node.type) {
      case 'Script':
        // The shell quotes a line that it cannot parse, so that one stays as it is.
        visitChildren({ isWatchable: around.isWatchable && !node.errors?.length });
        break;
      case 'Statement':
        visitChildren({ isWatchable: around.isWatchable && !(node.background && this.signalsJobs) });
        break;
      case 'Coproc':
        visitChildren({ isWatchable: false });
        break;
      case 'CommandExpansion':
        // Between backticks, escapes shift the positions.
        visitChildren({ isWatchable: around.isWatchable && node.script?.source === undefined });
        break;
      case 'AndOr':
        for (const [index, command] of node.commands.entries()) {
          const isHandled = around.isHandled || node.operators.includes('||', index);

          this.visit(command, { ...around, isHandled });
        }

        break;
      case 'If':
      case 'Elif':
      case 'While': {
        const repeats = around.repeats || node.type === 'While';

        forEachChild(node, (child) =>
          this.visit(child, { ...around, repeats, isHandled: around.isHandled || child === node.clause }),
        );
        break;
      }
      case 'For':
        visitChildren({ repeats: true, variables: [...around.variables, node.name.value] });
        break;
      case 'ArithmeticFor':
      case 'Select':
      case 'Function':
        visitChildren({ repeats: true });
        break;
      case 'Pipeline':
        this.visitPipeline(node, around);
        break;
      case 'Redirected':
        visitChildren({ logs: [...around.logs, ...fileTargets(node)] });

        if (fileTargets(node).length > 0) {
          this.noteWriter(node);
        }

        break;
      case 'Command':
        visitChildren({});
        this.visitCommand(node, around);
        break;
      default:
        visitChildren({});
    }
  }

  private visitPipeline({ commands, prefixes }: Pipeline, around: VisitContext): void {
    const textOf = ({ pos, end }: Span): string => around.script.source.slice(pos, end);
    const isNegated = prefixes.some(({ type }) => type === 'Negation');
    // To a plain `sh`, `time` is a program, and a group cannot follow it.
    const isWatchable =
      around.isWatchable && (around.isBash || prefixes.every(({ type }) => type !== 'Time'));

    for (const [index, command] of commands.entries()) {
      const later = commands.slice(index + 1);
      const isQuestioned = later.some((each) => ASKS_QUIETLY.test(textOf(each)));
      const isOnlyShown =
        later.length > 0 &&
        later.every((each) => each.type === 'Command' && PASSES_TEXT_ON.test(each.name?.value ?? ''));

      const found = this.checks.length;
      const stage = {
        ...around,
        isWatchable,
        isHandled: isNegated || isQuestioned || (later.length === 0 && around.isHandled),
        mayLoseReader: around.mayLoseReader || later.some((each) => STOPS_EARLY.test(textOf(each))),
        logs: [...around.logs, ...later.flatMap(fileTargets)],
      };

      this.visit(command, stage);

      // Such a pipeline could never fail, so the user means its first command, whatever that is.
      if (this.line.isRequired && index === 0 && isOnlyShown && this.checks.length === found) {
        const label = textOf(command);

        this.add({ label, key: label, shares: 'all' }, command, stage);
      }
    }
  }

  private visitCommand(node: Command, around: VisitContext): void {
    const { script, isWatchable } = around;
    const facts = examineCommand(node, this.line.home);
    const logs = [...around.logs, ...fileTargets(node)];

    if (facts.script && isWatchable && (facts.checks.length > 0 || this.line.isRequired)) {
      const { pos, end, source, isBash, isWord } = facts.script;
      const inner = this.read(source, { ...around, logs, isBash, variables: [] });

      script.inner.push({ pos, end, script: inner, quote: isWord ? forShell : String });

      return;
    }

    if (facts.mayWrite || fileTargets(node).some((target) => !NO_FILE.test(target))) {
      this.noteWriter(node);
    }

    for (const check of facts.checks) {
      this.add(check, node, { ...around, logs });
    }
  }

  private add(named: NamedCheck, node: SyntaxNode, around: VisitContext): void {
    const { script, variables, isHandled, mayLoseReader, isWatchable, repeats, logs } = around;
    const check = { ...named, variables, isHandled, mayLoseReader, precedesWriter: false };

    this.checks.push(check);

    if (repeats) {
      this.repeating.set(check, node);
    }

    if (isWatchable) {
      script.watched.push({ pos: node.pos, end: node.end, check });
    }

    for (const log of logs) {
      this.logs.add(log);
    }
  }

  private noteWriter(node: SyntaxNode): void {
    this.writers.push(node);

    for (const check of this.checks) {
      check.precedesWriter = true;
    }
  }
}

/** Throws a RangeError for a line that is too deep or too long to analyse. */
export function findChecks(line: Line): Findings {
  const finder = new Finder(line);
  const script = finder.read(line.source, {
    isBash: line.isBash,
    isWatchable: true,
    isHandled: false,
    mayLoseReader: false,
    repeats: false,
    variables: [],
    logs: [],
  });

  finder.finish();

  return { script, checks: finder.checks, logs: [...finder.logs] };
}
