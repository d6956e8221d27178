/** The edge between a model's spelling of the tools and ours. */
import { isDeepStrictEqual } from 'node:util';
import type { Dialect } from '../../agent/dialect.ts';
import type { Tool } from '../../agent/tool.ts';
import type { DialectName } from '../../config/tool-names.ts';
import { COMMAND_TOOL, WRITING_TOOLS } from '../../config/tool-names.ts';
import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type Message,
  type ToolCallPart,
  type ToolSpec,
} from '../../protocol/messages.ts';
import { applyPatch } from '../apply-patch/tool.ts';
import { resolveAlias } from '../built-in/index.ts';
import { patchInCommand } from './codex.ts';
import { ALL_SHAPES, DIALECTS } from './dialects.ts';
import { replay } from './replay.ts';
import { restateProblem, reword, rewordAdvice, type Words, wordsOf } from './rewording.ts';
import { type Shape, toOurs } from './shape.ts';
import { plainSpec, shapedSpec } from './spec.ts';

export { dialectOf } from './dialects.ts';

function asWritten(call: ToolCallPart): ToolCallPart {
  return { ...call, ...call.written };
}

export class Translator implements Dialect {
  /** All that may be called. `apply_patch` is among them wherever both tools that it stands for are. */
  readonly tools: readonly Tool[];

  /** An outside tool keeps its name, even one that a dialect uses. */
  private readonly shapes: readonly Shape[];
  private readonly offered: readonly Shape[];
  private readonly replaced: Words;
  private readonly words: Words;

  constructor(
    private readonly name: DialectName,
    tools: readonly Tool[],
  ) {
    const { shapes, replaced = {}, phrases } = DIALECTS[name];
    const has = (wanted: string): boolean => tools.some((tool) => tool.name === wanted);
    const canPatch = WRITING_TOOLS.every(has) && !has(applyPatch.name);
    const isTaken = (shape: Shape): boolean =>
      has(shape.name) && (shape.name !== shape.tool || shape.name === applyPatch.name);

    this.tools = canPatch ? [...tools, applyPatch] : tools;
    this.shapes = ALL_SHAPES.filter((shape) => !isTaken(shape));
    this.offered = shapes.filter(
      (shape) => !isTaken(shape) && this.tools.some(({ name }) => name === shape.tool),
    );
    this.replaced = canPatch ? replaced : {};
    this.words = {
      ...Object.fromEntries(this.offered.toReversed().map((shape) => [shape.tool, shape.name])),
      ...this.replaced,
      ...(this.offered.length > 0 && phrases),
    };
  }

  specs(): ToolSpec[] {
    const { unoffered = [] } = DIALECTS[this.name];

    return this.tools
      .filter(({ name }) => !unoffered.includes(name))
      .flatMap((tool) => {
        const shapes = this.offered.filter((shape) => shape.tool === tool.name);
        const specs = shapes.map((shape) => shapedSpec(tool, shape));

        if (Object.hasOwn(this.replaced, tool.name) || (tool === applyPatch && shapes.length === 0)) {
          return [];
        }

        return (specs.length > 0 ? specs : [plainSpec(tool)]).map((spec, index) => {
          const words = tool.parameters ? {} : { ...this.words, ...wordsOf(shapes[index]) };

          return { ...spec, description: reword(spec.description, words) };
        });
      });
  }

  understand(reply: AssistantMessage): AssistantMessage {
    const content = reply.content.map((part) => (part.type === 'tool_call' ? this.translate(part) : part));
    const isMarked = this.name !== 'banana' && callsOf(reply).length > 0;

    return { ...reply, content, ...(isMarked && { dialect: this.name }) };
  }

  ourName(name: string): string {
    return this.shapes.findLast((shape) => shape.name === name)?.tool ?? name;
  }

  replay(messages: readonly Message[]): Message[] {
    return replay(messages, this.name);
  }

  restate(call: ToolCallPart, problems: string[]): string[] {
    const shape = this.shapeOf(call);

    if (!shape) {
      return problems;
    }

    return [
      ...toOurs(shape, argumentsOf(asWritten(call)) ?? {}).problems,
      ...problems.map((problem) => restateProblem(problem, shape)),
    ];
  }

  rewordError(call: ToolCallPart, text: string): string {
    return reword(text, this.wordsFor(call));
  }

  rewordAdvice(call: ToolCallPart, text: string): string {
    return rewordAdvice(text, this.wordsFor(call));
  }

  private wordsFor(call: ToolCallPart): Words {
    return { ...this.words, ...wordsOf(this.shapeOf(call)) };
  }

  private shapeOf(call: ToolCallPart): Shape | undefined {
    const written = asWritten(call);
    const given = argumentsOf(written) ?? {};

    return this.shapes.find(
      (shape) =>
        shape.name === written.name && (this.offered.includes(shape) || (shape.fits?.(given) ?? true)),
    );
  }

  private translate(call: ToolCallPart): ToolCallPart {
    const shape = this.shapeOf(call);
    const given = argumentsOf(call);
    const shaped = {
      name: shape?.tool ?? call.name,
      args: shape && given ? toOurs(shape, given).args : given,
    };
    const isCommand = resolveAlias(shaped.name, given) === COMMAND_TOOL;
    const { name, args } = (isCommand && shaped.args && patchInCommand(shaped.args)) || shaped;

    if (name === call.name && isDeepStrictEqual(args, given)) {
      return call;
    }

    return {
      ...call,
      name,
      arguments: args ? JSON.stringify(args) : call.arguments,
      written: { name: call.name, arguments: call.arguments },
    };
  }
}
