/** What the words and codes of an error mean. Vendors keep rewording, so each test looks for the idea. */

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

/** Inside a stream there is no status, only the error's name. The first match counts. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate.?limit|throttl|too.?many.?requests|resource.?exhausted/i, 429],
  [/server|internal|time.?out|overload|unavailable|capacity/i, 500],
  [/authenticat|unauthori[sz]ed|api.?key/i, 401],
  [/permission|forbidden|access.?denied/i, 403],
  [/image|policy|violation|mismatch|content.?filter|moderation|safety/i, 400],
  [/not.?found/i, 404],
  [/invalid|unsupported|bad.?request|validation|too.?(large|long|small)/i, 400],
];

export function statusNamedBy(name: unknown): number | undefined {
  return typeof name === 'string' ? STATUS_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] : undefined;
}

export const QUOTA = anyOf(
  /insufficient.(quota|balance|credits?|funds)|(credit|no) balance|(out of|all available) credits/,
  /spend_limit_reached|spending limit|exceeded_current_quota|usage.limit|usage_not_included/,
  /billing_error|payment_required|key limit exceeded|free-models-per-day/,
  // Gemini words its limits per minute and per day alike: only the quota's id tells them apart.
  /"quotaId":\s*"[^"]*PerDay/,
);

/** Gemini and xAI answer 400 to a bad key. */
export const BAD_KEY = anyOf(
  /\b(incorrect|invalid|wrong|expired|revoked|pass a valid).(x-)?api.?key/,
  /api.?key.(provided )?(is |has |was )?(invalid|incorrect|not valid|expired|revoked)/,
);

export const RATE_LIMIT = anyOf(
  /rate.?limit|throttl|too many requests|please wait|slow down/,
  /\b(tokens|requests) per (sec|min|hour|day)|\b[TR]PM\b/,
);

/** The server could not parse what the model wrote. */
export const GARBLED_CALL = /^(tool_use_failed|output_parse_failed)$/;

/** Local servers answer 500 to faults of set-up, which no retry can mend. */
export const SET_UP_FAULT =
  /--jinja|jinja exception|requires more system memory|image input is not supported/i;

const MISSING_MODEL = anyOf(
  /(invalid|unknown|no such).model(?!.?(param|output|input|config))|not a valid model|DeploymentNotFound/,
  /model.(not.(found|exist)|decommissioned|retired|deprecated)|model is not supported/,
  /\bmodel\b.{0,100}(not found|not exist|no longer (available|supported|served)|decommissioned|retired|discontinued)/,
);
const MISSING_ABILITY = /support(s|ing)? (image|tool|vision|function)/i;

export function meansUnknownModel(status: number, body: string): boolean {
  // A web page or a quoted path says that the URL is wrong, whatever words it holds.
  const namesModel = status === 404 && /(?<!\/)\bmodel/i.test(body) && !body.trimStart().startsWith('<');

  return !MISSING_ABILITY.test(body) && (status === 410 || namesModel || MISSING_MODEL.test(body));
}

/** These mean an overflow whatever else the error says. */
const CERTAIN_OVERFLOW = anyOf(
  /context_(length|window)_exceeded|exceed_context_size|request_too_large|maximum context length/,
  /(exceeds?|greater than|longer than) (the )?(available |maximum )?context/,
);
const WINDOW = /context.(length|window|size|limit)|max_(model_len|seq_len)/i;
const PROMPT =
  /\b(prompts?|inputs?|messages|conversation|history|context|tokens?|payload)\b|request (body|size|is)/i;
const EXCESS = anyOf(
  /too (long|large|big|many)|exceed|overflow|(?<!be )(longer|larger|greater) than|more than [\d,]{4}|(over|above|beyond|past) the/,
  /more (tokens )?than .{0,30}\b(can|allow|support|accept|permit)|too much|too lengthy|out of (context|room)/,
  /(not|n't|cannot) fit|\b(reduce|shorten)\b|(supports?|accepts?|allows?) (only |up to|at most)|is full/,
  /max(imum)? \w+ (length|size|tokens) is|length (should|must) be|(context|prompt|input).{0,20}limit reached/,
);
/** Limits that a shorter chat would not meet. */
const OTHER_LIMIT = anyOf(
  /max_?\w*tokens|(output|completion|thinking|budget).tokens|\bimages?\b|\bpixels\b|\bpdf\b|\bblocks with\b/,
  /\btools\b|schema|[._](name|id)\b|\b(tool|function|call) (name|id|description)/,
);
const TIME_LIMIT = /deadline|time.?(out|limit)|timed out|retries|quota/i;

/** `body` is the whole answer, with its codes, and `message` the sentence in it. */
export function meansOverflow(message: string, body = message): boolean {
  if (CERTAIN_OVERFLOW.test(body)) {
    return true;
  }

  if (!EXCESS.test(message) || RATE_LIMIT.test(body) || TIME_LIMIT.test(message)) {
    return false;
  }

  return WINDOW.test(message) || (PROMPT.test(message) && !OTHER_LIMIT.test(message));
}
