import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import yaml from 'highlight.js/lib/languages/yaml';

const GRAMMARS = { bash, c, css, diff, go, java, json, python, rust, sql, typescript, yaml };

/** Some grammars take quadratic time on text such as minified code. */
const MAX_LENGTH = 50_000;
const MAX_LINE_LENGTH = 1000;

for (const [name, grammar] of Object.entries(GRAMMARS)) {
  hljs.registerLanguage(name, grammar);
}

hljs.registerAliases(['javascript', 'js', 'jsx', 'mjs', 'cjs'], { languageName: 'typescript' });
hljs.registerAliases(['cpp', 'c++'], { languageName: 'c' });
hljs.registerAliases('shell', { languageName: 'bash' });

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Code as HTML. `language` is a name or a file extension; one that is not known gets no colours. */
export function highlight(code: string, language: string): string {
  const isTooLarge =
    code.length > MAX_LENGTH || code.split('\n').some((line) => line.length > MAX_LINE_LENGTH);

  return isTooLarge || !hljs.getLanguage(language)
    ? escapeHtml(code)
    : hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
