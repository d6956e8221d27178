/** One `claude -p` call with no tools and a price cap. Its answer is the `result` of the JSON that it prints. */

import { mkdirSync } from 'node:fs';
import * as z from 'zod/mini';
import { productVariable } from '../../platform/environment.ts';
import { tryJson } from '../../platform/fallback.ts';
import { runProgram } from '../../platform/programs.ts';
import { BananaError } from '../../protocol/errors.ts';
import { textOf, type Usage } from '../../protocol/messages.ts';
import { failureOfEnding, failureOfResult } from '../../providers/claude-program/failures.ts';
import {
  BARE_FLAGS,
  EXECUTABLE_VARIABLE,
  type Launch,
  launchOf,
} from '../../providers/claude-program/launch.ts';
import type { Connection, ModelEvent, Provider, ProviderHost } from '../../providers/provider.ts';

const MAX_DOLLARS = '0.50';
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

const FLAGS = ['-p', '--output-format', 'json', '--max-budget-usd', MAX_DOLLARS, ...BARE_FLAGS];

const tokens = z.catch(z.number(), 0);

const resultSchema = z.object({
  is_error: z.optional(z.boolean()),
  subtype: z.optional(z.string()),
  result: z.optional(z.string()),
  errors: z.optional(z.array(z.string())),
  api_error_status: z.nullish(z.number()),
  total_cost_usd: z.optional(z.number()),
  usage: z.optional(
    z.object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    }),
  ),
});

type Result = z.infer<typeof resultSchema>;

async function run(launch: Launch, input: string, signal: AbortSignal): Promise<Result> {
  const { executable, args, env, directory: cwd } = launch;

  mkdirSync(cwd, { recursive: true, mode: 0o700 });

  const options = { cwd, env, input, signal, maxBytes: MAX_OUTPUT_BYTES };
  const ran = await runProgram(executable, args, options).catch((error: unknown) => {
    throw signal.aborted ? signal.reason : failureOfEnding({ error }, launch);
  });
  const result = resultSchema.safeParse(tryJson(ran.stdout.toString())).data;
  const status = ran.signal ? `signal ${ran.signal}` : `exit code ${ran.code} and no result`;

  signal.throwIfAborted();

  if (!result) {
    throw failureOfEnding(
      ran.passedLimit ? { error: 'it printed too much' } : { status, stderr: ran.stderr },
      launch,
    );
  }

  return result;
}

function usageOf({ usage, total_cost_usd: reportedCost }: Result): Usage | undefined {
  return usage || reportedCost !== undefined
    ? {
        input: usage?.input_tokens ?? 0,
        output: usage?.output_tokens ?? 0,
        cacheRead: usage?.cache_read_input_tokens ?? 0,
        cacheWrite: usage?.cache_creation_input_tokens ?? 0,
        reportedCost,
      }
    : undefined;
}

export function claudeCall(
  server: Omit<Connection, 'model'> & { providerHost: ProviderHost },
  model: string,
): Provider {
  const { providerHost, vendor } = server;
  const own = productVariable(providerHost.env, 'CRITIC_CLAUDE_BIN');
  const env = { ...providerHost.env, ...(own && { [EXECUTABLE_VARIABLE]: own }) };

  return async function* ({ system, messages }, signal): AsyncGenerator<ModelEvent> {
    const launch = {
      ...launchOf({ ...server, model }, { ...providerHost, env }),
      args: [...FLAGS, `--model=${model}`, `--system-prompt=${system}`],
    };
    const result = await run(launch, messages.map(textOf).join('\n\n'), signal);
    const content = [{ type: 'text' as const, text: result.result ?? '' }];

    // A call that fails has been paid for too, so it is metered first.
    yield {
      type: 'finish',
      message: { role: 'assistant', content, origin: { provider: vendor.id, model }, stop: 'end' },
      usage: usageOf(result),
    };

    if (result.subtype === 'error_max_budget_usd') {
      throw new BananaError(
        'quota',
        `claude reached a review's cap of $${MAX_DOLLARS}. Choose a cheaper model.`,
      );
    }

    if (result.is_error) {
      throw failureOfResult({ ...result, type: 'result', is_error: true }, {}, launch);
    }
  };
}
