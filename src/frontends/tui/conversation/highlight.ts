import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import rust from 'highlight.js/lib/languages/rust';
import typescript from 'highlight.js/lib/languages/typescript';
import yaml from 'highlight.js/lib/languages/yaml';
import type { Style, Theme } from '../display/theme.ts';

const GRAMMARS = [
  { grammar: bash, names: ['bash', 'sh', 'shell', 'zsh'] },
  { grammar: c, names: ['c', 'h', 'cpp', 'c++'] },
  { grammar: diff, names: ['diff', 'patch'] },
  { grammar: go, names: ['go', 'golang'] },
  { grammar: java, names: ['java'] },
  { grammar: json, names: ['json', 'jsonc'] },
  { grammar: python, names: ['python', 'py'] },
  { grammar: rust, names: ['rust', 'rs'] },
  { grammar: typescript, names: ['typescript', 'ts', 'tsx', 'javascript', 'js', 'jsx', 'mjs', 'cjs'] },
  { grammar: yaml, names: ['yaml', 'yml'] },
];

/** Some grammars take quadratic time on text such as minified code. */
const MAX_LENGTH = 100_000;
const MAX_LINE_LENGTH = 1000;

const ENTITIES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&#x27;': "'",
};

function scopeStyles(theme: Theme): Record<string, Style> {
  return {
    keyword: theme.keyword,
    literal: theme.warning,
    number: theme.warning,
    string: theme.success,
    regexp: theme.success,
    addition: theme.success,
    deletion: theme.danger,
    comment: theme.muted,
    meta: theme.muted,
    title: theme.code,
    attr: theme.code,
    type: theme.accent,
    built_in: theme.accent,
  };
}

/** Colours code line for line. A language that is not known comes back as it is. */
export function highlight(lines: string[], language: string, theme: Theme): string[] {
  const name = language.toLowerCase();
  const known = GRAMMARS.find(({ names }) => names.includes(name));
  const code = lines.join('\n');

  if (!known || code.length > MAX_LENGTH || lines.some((line) => line.length > MAX_LINE_LENGTH)) {
    return lines;
  }

  if (!hljs.getLanguage(name)) {
    hljs.registerLanguage(name, known.grammar);
  }

  const html = hljs.highlight(code, { language: name, ignoreIllegals: true }).value;
  const styles = scopeStyles(theme);
  const open: Style[] = [];

  const styled = html.replace(/<span class="(?:hljs-)?(\w+)[^>]*>|<\/span>|[^<\n]+/g, (token, scope) => {
    if (scope) {
      open.push(styles[scope] ?? String);
    } else if (token === '</span>') {
      open.pop();
    } else {
      return (open.at(-1) ?? String)(token.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity));
    }

    return '';
  });

  return styled.split('\n');
}
