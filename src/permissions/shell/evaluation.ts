/** What bash does by itself, with no program involved: redirects, assignments, expansions and arithmetic. */
import type { Assignment, ParameterExpansionPart, Redirect, SyntaxNode, Word } from 'unbash';
import { noteFile, type Scope, type Shell, setVariable } from './call.ts';
import { expandToOne, expandWord } from './words.ts';

const NUMERIC_TEST = /^-(eq|ne|lt|le|gt|ge)$/;
const FILE_TEST = /^-[a-hkprsuwxGLNOS]$/;

function isOnly(word: Word, type: string): boolean {
  return word.parts?.length === 1 && word.parts[0]?.type === type;
}

function noteRedirect(shell: Shell, { operator, target, descriptor }: Redirect, scope: Scope): void {
  if (descriptor?.type === 'FileDescriptorVariable') {
    shell.findings.add({ kind: 'hidden', text: `{${descriptor.name}}${operator}`, why: 'sets a variable' });
  }

  if (!target || isOnly(target, 'ProcessSubstitution')) {
    return;
  }

  const file = expandToOne(target, scope);
  const text = `${operator} ${target.text}`;

  if (/^\/dev\/(tcp|udp)\//.test(file.value ?? '')) {
    shell.findings.add({ kind: 'caveat', text, why: 'opens a network connection' });
  } else if (operator === '>&' && !/^[^$`]+$/.test(file.value ?? '')) {
    shell.findings.add({ kind: 'hidden', text, why: 'has a target that bash expands twice' });
  } else if (!operator.endsWith('&') || !/^(\d+-?|-)$/.test(file.value ?? '')) {
    const access = operator === '<' ? 'read' : 'write';

    noteFile(shell, scope, file, { text, access, isExtra: access === 'write' });
  }
}

function noteAssignment(shell: Shell, { name, value, index, text }: Assignment, scope: Scope): void {
  if (index) {
    shell.findings.noteSum(index.text);
  }

  if (value.type === 'ArrayValue') {
    for (const element of value.elements.filter((word) => word.text.startsWith('['))) {
      shell.findings.noteSum(element.text.slice(0, element.text.lastIndexOf(']')));
    }

    setVariable(shell, scope, name, { text });
  } else if (isOnly(value, 'ArithmeticExpansion')) {
    setVariable(shell, scope, name, { text, value: '0' });
  } else {
    const expanded = expandToOne(value, scope);

    // Bash expands no glob in an assignment.
    setVariable(shell, scope, name, { text, value: expanded.isGlobbed ? value.value : expanded.value });
  }
}

function noteParameter(shell: Shell, expansion: ParameterExpansionPart, scope: Scope): void {
  const { text, parameter, prefix, index, operation } = expansion;
  const { findings } = shell;
  const isWholeArray = index?.text === '@' || index?.text === '*';

  findings.variablesRead.add(parameter);

  if (index && !isWholeArray) {
    findings.noteSum(index.text);
  }

  if (operation?.type === 'Slice') {
    findings.noteSum(`${operation.offset.text} ${operation.length?.text ?? ''}`);
  }

  if (operation?.type === 'Default' && operation.operator.endsWith('=')) {
    setVariable(shell, scope, parameter, { text });
  }

  if (
    (prefix === '!' && !(isWholeArray && !operation)) ||
    operation?.type === 'Unknown' ||
    (operation?.type === 'Transform' && operation.operand.text === 'P')
  ) {
    findings.add({ kind: 'hidden', text, why: 'evaluates the text in a variable' });
  }
}

export function noteEvaluation(shell: Shell, node: SyntaxNode, scope: Scope): void {
  const { findings } = shell;

  switch (node.type) {
    case 'Script':
      for (const { message } of node.errors?.slice(0, 1) ?? []) {
        findings.add({ kind: 'hidden', text: '', why: `cannot be parsed (${message})` });
      }
      break;
    case 'Redirect':
      noteRedirect(shell, node, scope);
      break;
    case 'Assignment':
      noteAssignment(shell, node, scope);
      break;
    case 'ParameterExpansion':
      noteParameter(shell, node, scope);
      break;
    case 'SimpleExpansion':
      findings.variablesRead.add(node.text.slice(1));
      break;
    case 'ArithmeticExpansion':
    case 'ArithmeticCommandExpansion':
      findings.noteSum(node.text);
      break;
    case 'ArithmeticCommand':
      findings.noteSum(node.body);
      break;
    case 'ArithmeticWord':
      findings.noteSum(node.value);
      break;
    case 'TestBinary':
      if (NUMERIC_TEST.test(node.operator)) {
        findings.noteSum(`${node.left.text} ${node.operator} ${node.right.text}`);
      }
      break;
    case 'TestUnary':
      if (FILE_TEST.test(node.operator)) {
        noteFile(shell, scope, expandToOne(node.operand, scope), { text: node.operand.text, access: 'list' });
      } else if (node.operator === '-v' && !/^\w+$/.test(node.operand.text)) {
        findings.add({ kind: 'hidden', text: node.operand.text, why: 'is evaluated as a name' });
      }
      break;
    case 'For':
    case 'Select': {
      const items = node.wordlist?.flatMap((word) => expandWord(word, scope));
      const areNumbers = items?.every(({ value }) => /^\d+$/.test(value ?? ''));

      setVariable(shell, scope, node.name.value, {
        text: node.name.text,
        value: areNumbers ? '0' : undefined,
      });
      break;
    }
    case 'Function':
    case 'Coproc':
      findings.add({ kind: 'caveat', text: node.name?.text ?? 'coproc', why: 'gives a name a new meaning' });
      break;
  }
}
