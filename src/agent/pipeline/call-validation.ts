/** Turns what a model wrote into a tool and typed arguments, or into an error that says how to mend it. */
import type * as z from 'zod/mini';
import { argumentsOf, type ToolCallPart } from '../../protocol/messages.ts';
import { specOf } from '../system-prompt.ts';
import type { Tool } from '../tool.ts';
import type { Turn } from '../turn.ts';
import { fitArguments, repeatedName } from './arguments.ts';

const MAX_PROBLEMS = 10;

const knownParameters = new WeakMap<object, object>();

export function findTool(turn: Turn, call: ToolCallPart): Tool | undefined {
  const name = turn.resolveAlias(call.name, argumentsOf(call) ?? {});

  return turn.tools.find((tool) => tool.name === name);
}

/** `replyWasCut` says that the reply ended at its length limit. */
export function validateArguments(
  { dialect }: Turn,
  tool: Tool,
  call: ToolCallPart,
  replyWasCut: boolean,
): unknown {
  const written = { ...call, ...call.written };
  const args = argumentsOf(call);

  if (!args) {
    throw new Error(
      replyWasCut
        ? 'Not run: your reply reached its length limit in the middle of these arguments. Do the work in smaller calls.'
        : 'Not run: the arguments are not a valid JSON object. Send the call again, with quotes and newlines inside strings escaped.',
    );
  }

  const { value, problems } = fitArguments(args, parametersOf(tool), tool.parameters === undefined);
  const result = tool.schema.safeParse(value, { reportInput: true });
  const repeated = repeatedName(written.arguments);
  const all = [
    ...dialect.restate(call, [...(result.error?.issues.map(describeIssue) ?? []), ...problems]),
    ...(repeated === undefined ? [] : [`\`${repeated}\` is given twice in one object`]),
  ];

  if (all.length > 0) {
    const sent = Object.keys(argumentsOf(written) ?? {}).join(', ') || 'no arguments';

    throw new Error(
      `Not run: ${all.slice(0, MAX_PROBLEMS).join('; ')}. You sent: ${sent}. Send the call again as the ${call.written?.name ?? tool.name} schema asks.`,
    );
  }

  return result.data;
}

function parametersOf(tool: Tool): object {
  if (tool.parameters) {
    return tool.parameters;
  }

  const parameters = knownParameters.get(tool.schema) ?? specOf(tool).parameters;

  knownParameters.set(tool.schema, parameters);

  return parameters;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = `\`${issue.path.join('.')}\``;

  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? `${field} is missing` : `${field} must be of type ${issue.expected}`;
    case 'too_small':
      return `${field} is too small or short (minimum ${issue.minimum})`;
    case 'too_big':
      return `${field} is too large (maximum ${issue.maximum})`;
    case 'unrecognized_keys':
      return `${issue.keys.join(', ')} is not a parameter`;
    default:
      return `${field}: ${issue.message}`;
  }
}
