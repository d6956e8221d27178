/** What a model is shown of a tool. Types and descriptions come from our own schema, so they cannot drift. */
import { specOf } from '../../agent/system-prompt.ts';
import type { Tool } from '../../agent/tool.ts';
import type { ToolSpec } from '../../protocol/messages.ts';
import { conversionOf, type Shape } from './shape.ts';

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  required?: string[];
}

export function plainSpec(tool: Tool): ToolSpec {
  const spec = specOf(tool);
  const { unlisted } = tool;
  const listed = Object.entries(spec.parameters.properties ?? {}).filter(
    ([name]) => !unlisted?.includes(name),
  );

  return unlisted
    ? { ...spec, parameters: { ...spec.parameters, properties: Object.fromEntries(listed) } }
    : spec;
}

export function shapedSpec(tool: Tool, shape: Shape): ToolSpec {
  const { description, parameters } = specOf(tool);
  const defaults = shape.defaults?.({}) ?? {};
  const properties: Record<string, object> = {};
  const required: string[] = [];

  for (const [name, parameter] of Object.entries(shape.parameters)) {
    const { to = '', schema: shown, isRequired } = conversionOf(parameter);
    const [key = '', , inner] = to.split('.');
    const parent: Schema | undefined = inner ? (parameters as Schema).properties?.[key]?.items : parameters;
    const schema = shown ?? parent?.properties?.[inner ?? key];

    if (schema) {
      properties[name] = schema;
    }

    if (isRequired || (parent?.required?.includes(inner ?? key) && defaults[to] === undefined)) {
      required.push(name);
    }
  }

  return {
    name: shape.name,
    description: shape.description?.trim() ?? description,
    parameters: { type: 'object', properties, required },
  };
}
