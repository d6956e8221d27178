/**
 * Speaks stream-json as Claude Code 2.1.358 was seen to. It takes its replies from `replies.json` in its
 * home, and writes what it is given to `log.jsonl` there.
 */
import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const repliesFile = join(process.env.HOME, 'replies.json');
const quirks = JSON.parse(readFileSync(join(process.env.HOME, 'quirks.json'), 'utf8'));
const prefix = quirks.prefixesNames ? 'mcp__banana__' : '';
const awaited = new Map();
let totalCost = 0;
let tools;

const send = (line) => process.stdout.write(`${JSON.stringify(line)}\n`);
const stream = (event) => send({ type: 'stream_event', event });
const log = (entry) =>
  appendFileSync(join(process.env.HOME, 'log.jsonl'), `${JSON.stringify({ pid: process.pid, ...entry })}\n`);

function nextReply() {
  const [reply, ...rest] = JSON.parse(readFileSync(repliesFile, 'utf8'));

  writeFileSync(repliesFile, JSON.stringify(rest));

  return reply;
}

function mcp(message) {
  const request_id = randomUUID();
  const request = { subtype: 'mcp_message', server_name: 'banana', message: { jsonrpc: '2.0', ...message } };

  send({ type: 'control_request', request_id, request });

  return new Promise((resolve) => awaited.set(request_id, resolve));
}

async function connect() {
  const clientInfo = { name: 'claude-code', version: quirks.version ?? '2.1.358' };

  await mcp({
    id: 0,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo },
  });
  await mcp({ method: 'notifications/initialized' });

  const { tools: listed } = await mcp({ id: 1, method: 'tools/list' });

  log({ tools: listed });

  return quirks.refusesTools ? [] : listed.map(({ name }) => prefix + name);
}

function block(index, content_block, delta) {
  stream({ type: 'content_block_start', index, content_block });
  stream({ type: 'content_block_delta', index, delta });
  send({ type: 'assistant', message: { content: [content_block] } });
  stream({ type: 'content_block_stop', index });
}

function echoResult(id) {
  send({ type: 'user', message: { role: 'user', content: [{ type: 'tool_result', tool_use_id: id }] } });
}

async function callTool({ id, name, args }) {
  const params = { name, arguments: args, _meta: { 'claudecode/toolUseId': id } };

  if (quirks.answersItself === 'at once') {
    echoResult(id);
  } else if (quirks.answersItself === 'after the reply') {
    setImmediate(() => {
      echoResult(id);
      mcp({ id: 'ping', method: 'ping' }).then(() => log({ hasGivenUp: true }));
    });
  }

  const result = await mcp({ id, method: 'tools/call', params });

  log({ result });
  echoResult(id);

  if (quirks.answersItself) {
    await new Promise(() => {});
  }
}

/** Resolves to whether the turn goes on. */
async function play({ lines = [], reasoning, text, calls = [], stop, isCut, stalls, crash }) {
  let results = Promise.resolve();

  lines.forEach(send);

  if (lines.at(-1)?.type === 'result') {
    return false;
  }

  const usage = { input_tokens: 10, cache_read_input_tokens: 200, cache_creation_input_tokens: 30 };

  stream({ type: 'message_start', message: { usage: { ...usage, output_tokens: 1 } } });

  if (reasoning) {
    block(0, { type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking: reasoning });
  }

  if (text) {
    block(1, { type: 'text', text: '' }, { type: 'text_delta', text });
  }

  if (crash) {
    process.stderr.write(crash);
    process.exit(3);
  }

  if (stalls) {
    await new Promise(() => {});
  }

  // The first call is made while the reply still streams, and each other once the one before is answered.
  for (const [index, { name, args = {}, rawArguments = JSON.stringify(args) }] of calls.entries()) {
    const call = { id: `toolu_${randomUUID().slice(0, 8)}`, name, args };
    const delta = { type: 'input_json_delta', partial_json: rawArguments };

    block(index + 2, { type: 'tool_use', id: call.id, name: prefix + name, input: {} }, delta);
    results = index === 0 ? callTool(call) : results.then(() => callTool(call));
  }

  if (!isCut) {
    const stop_reason = stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn');

    totalCost += 0.25;
    stream({
      type: 'message_delta',
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: 5 },
    });
  }

  stream({ type: 'message_stop' });
  await results;

  if (calls.length === 0 && !isCut && !stop) {
    send({ type: 'result', subtype: 'success', is_error: false, result: text, total_cost_usd: totalCost });
  }

  return calls.length > 0;
}

async function runTurn() {
  const apiKeySource = process.env.ANTHROPIC_API_KEY ? 'ANTHROPIC_API_KEY' : 'none';

  send({ type: 'system', subtype: 'init', tools: await tools, apiKeySource });

  while (await play(nextReply())) {}
}

log({ args: process.argv.slice(2), env: process.env, cwd: process.cwd() });
process.stdout.write('A wrapper script may print a line of its own.\n');

// Like the real one in the middle of a request, it does not leave when its input closes.
setTimeout(() => process.exit(), 60_000);
process.stdout.on('error', () => {});

if (quirks.ignoresTermination) {
  process.on('SIGTERM', () => {});
}

for await (const text of createInterface({ input: process.stdin })) {
  const { type, request_id, request, response, message, client_composed } = JSON.parse(text);
  const answer = (body) =>
    send({ type: 'control_response', response: { subtype: 'success', request_id, response: body } });

  if (type === 'control_response') {
    awaited.get(response.request_id)(response.response.mcp_response.result);
  } else if (type === 'user') {
    log({ said: message.content, client_composed });
    runTurn();
  } else if (request.subtype === 'initialize') {
    log({ system: request.systemPrompt });
    tools = connect();
    answer({});
  } else {
    const model_usage = { opus: { costBasis: quirks.costBasis ?? 'list' } };

    answer({ session: { total_cost_usd: totalCost, model_usage } });
  }
}
