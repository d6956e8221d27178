/** Secrets that can be told by their form alone. Every pattern is bounded, so a scan takes linear time. */

/** A real token is random, so it has a digit or a capital. That spares names such as `npm_config_registry`. */
const RANDOM = '(?=[\\w-]{0,200}[\\dA-Z])';

const PREFIXED_TOKENS = [
  // GitHub and GitLab
  `gh[pousr]_${RANDOM}[A-Za-z\\d]{20,}`,
  `github_pat_${RANDOM}\\w{20,}`,
  `gl(?:pat|dt|rt|ptt|cbt)-${RANDOM}[\\w-]{20,}`,
  // Package registries
  `npm_${RANDOM}[A-Za-z\\d]{20,}`,
  'pypi-AgE[\\w-]{20,}',
  'rubygems_[a-f\\d]{48}',
  'dckr_pat_[\\w-]{20,}',
  // Model providers and Stripe
  'sk-(?=[\\w-]{0,200}\\d)(?=[\\w-]{0,200}[A-Za-z\\d]{12})[\\w-]{20,}',
  `[sr]k_(?:live|test)_${RANDOM}[A-Za-z\\d]{16,}`,
  `(?:gsk_|hf_|xai-|pplx-|r8_|whsec_)${RANDOM}[A-Za-z\\d]{24,}`,
  // Clouds
  '(?:AKIA|ASIA)[A-Z\\d]{16}\\b',
  'AIza[\\w-]{30,}',
  '(?:GOCSPX-|ya29\\.|hv[sb]\\.)[\\w-]{24,}',
  '(?:do[opr]_v1_|dapi|shp(?:at|ca|pa|ss)_)[a-f\\d]{32,}',
  // Slack, SendGrid, Linear, Sentry and 1Password
  '(?:xox[a-z]|xapp)-\\d[A-Za-z\\d-]{16,}',
  'SG\\.[\\w-]{20,24}\\.[\\w-]{39,}',
  `(?:lin_api_|sntry[su]_|ops_eyJ)${RANDOM}\\w{30,}`,
  'AGE-SECRET-KEY-1[A-Z\\d]{58}',
  // A signed JSON web token
  'eyJ[\\w-]{10,1000}\\.eyJ[\\w-]{10,8000}\\.[\\w-]{16,}',
];

/** The first group of each stays, and the rest is the secret. */
const FORMATS = [
  new RegExp(`(^|[^\\w-]|\\\\[nrt]|%3[AD]|[^\\w-]-|^-)(?:${PREFIXED_TOKENS.join('|')})`, 'g'),
  /(:\/\/[^\s/:@"'<>]{0,200}:)(?!\d+[?#,])[^\s/"'`<>]{1,500}(?=@(?!sha\d+:)[\w[])/g,
  /([?&](?:api_?key|access_token|auth_token|private_token|client_secret|password|sig|X-Amz-Signature)=)(?=[\w%.~-]{0,200}\d)[\w%.~-]{8,}/gi,
  /((?:\b_authToken|(?<![\w.])_auth|(?<![\w.])_password)=["']?|\bnpmAuth(?:Token|Ident): ["']?)[\w+/=.:~-]{8,}(?![\w([])/g,
  /(:_authToken = ["']?|\baws_(?:secret_access_key|session_token)["']? {0,8}[=:] {0,8}["']?(?=[\w+/]{40})|\bAccountKey=(?=[\w+/]{40}))[\w+/=.-]{8,}/gi,
  /(\bauthorization["']?[:=,] ?["']?(?:bearer|basic|token) )(?=[\w+/.~-]{0,200}[\d=])[\w+/=.~-]{16,}/gi,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{24,}/g,
];

/** What documents and templates put where a secret belongs. */
const PLACEHOLDER =
  /^(?:[$#%]?\{.*\}|\$\(.*\)|\$[A-Z_]+|\$[a-z_]+|%\w*%?|%\(\w+\)s|\[\w+\]|\*+|x+|\.+|(?:my|your)?[-_]?pass(?:word|wd)?|your[-_].*|change[-_]?me)$/i;

/** To its last line or, where that was cut off, over the most that a key can have. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----(?:BEGIN|END) )[\s\S]){0,16000}/g;
const KEY_LINE =
  /(?<![\w+/\\])(\\n)?(?=[A-Za-z\d+/]{0,80}\d)[A-Za-z\d+/]{32,}={0,2}|(\\n)[A-Za-z\d+/]{32,}={0,2}/g;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Line breaks stay, so that line numbers still hold. */
export function hideFormats(text: string, standIn: string): string {
  const withoutKeys = text.replace(PRIVATE_KEY, (block) => block.replace(KEY_LINE, `$1$2${standIn}`));

  return FORMATS.reduce(
    (rest, format) =>
      rest.replace(format, (match, kept: string) =>
        isPlaceholder(match.slice(kept.length)) ? match : kept + standIn,
      ),
    withoutKeys,
  );
}
