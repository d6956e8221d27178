import type { Environment } from '../../../protocol/host.ts';

const SECRET_NAME = /(key|token|secret|password)$/i;
/** A shorter value is a flag or a placeholder. */
const MIN_SECRET_LENGTH = 8;

const TYPED_KEY = /^(\s*\/(?:api)?key)\s+\S.*/is;

const SECRET_SHAPES = [
  TYPED_KEY,
  /\b(?:sk|rk|gsk|xai|hf|npm|glpat|gh[opsur]|github_pat|xox[a-z])[-_][\w-]{16}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}|\bAIza[\w-]{30}|\beyJ[\w-]{10,200}\.eyJ/,
  /PRIVATE KEY-----|\bBearer [\w.~+/-]{16}|:\/\/[^\s/:@]+:[^\s/@]+@/,
  /(?:api[-_ ]?key|access[-_]?key|token|secret|passw(?:or)?d)["']? ?[=:] ?["']?[^\s"'$<]{6}/i,
  /--(?:api-key|token|password) [^\s$-]/,
];

/** Whether text has the shape of a credential in it, or the value of a variable that is named like one. */
export function holdsSecret(text: string, env: Environment): boolean {
  return (
    SECRET_SHAPES.some((shape) => shape.test(text)) ||
    Object.entries(env).some(
      ([name, value = '']) =>
        SECRET_NAME.test(name) && value.length >= MIN_SECRET_LENGTH && text.includes(value),
    )
  );
}

/** A line as it may be shown: `/key` without what follows it. */
export function withoutTypedKey(line: string): string {
  return line.replace(TYPED_KEY, '$1 ****');
}
