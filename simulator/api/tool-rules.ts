import { refuseIf } from './error.js';
import type { Body, Tool } from './request.js';

type Schema = Record<string, unknown>;

const FIXED_NAMES: Record<string, string> = {
  bash_20250124: 'bash',
  text_editor_20250728: 'str_replace_based_edit_tool',
  memory_20250818: 'memory',
};
const COMBINATORS = ['oneOf', 'allOf', 'anyOf'];
const NOT_IN_STRICT =
  'oneOf not nullable minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems'.split(
    ' ',
  );

export function checkTools({ tools, output_config: output }: Body): void {
  refuseIf(new Set(tools.map(({ name }) => name)).size < tools.length, 'tools: Tool names must be unique.');
  const strict = tools.filter((tool) => tool.strict);
  refuseIf(
    strict.length > 20,
    `Too many strict tools (${strict.length}). The maximum number of strict tools supported is 20.`,
  );

  const counts = { optional: 0, unions: 0 };
  for (const [index, tool] of tools.entries()) {
    checkTool(tool, `tools.${index}`);
    if (tool.strict && tool.input_schema) checkStrict(tool.input_schema, `tools.${index}.custom`, counts);
  }
  if (output?.format) checkStrict(output.format.schema, 'output_config.format', counts);
  refuseIf(counts.optional > 24, `Schemas contains too many optional parameters (${counts.optional}) (limit: 24).`);
  refuseIf(counts.unions > 16, `Schemas contains too many parameters with union types (${counts.unions}) (limit: 16).`);
}

function checkTool({ type, name, description, input_schema: schema }: Tool, at: string): void {
  if (type && type !== 'custom') {
    refuseIf(!FIXED_NAMES[type], `${at}: This model does not support tool types: ${type}`);
    refuseIf(name !== FIXED_NAMES[type], `${at}.${type}.name: Input should be '${FIXED_NAMES[type]}'`);
    refuseIf(schema, `${at}.${type}.input_schema: Extra inputs are not permitted`);
    refuseIf(description, `${at}.${type}.description: Extra inputs are not permitted`);
    return;
  }
  refuseIf(!schema, `${at}.custom.input_schema: Field required`);
  refuseIf(schema?.type !== 'object', `${at}.custom.input_schema.type: Input should be 'object'`);
  refuseIf(
    COMBINATORS.some((keyword) => schema?.[keyword]),
    `${at}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
  );
}

function checkStrict(root: Schema, at: string, counts: { optional: number; unions: number }): void {
  const invalid = (condition: unknown, reason: string): void => refuseIf(condition, `${at}: Invalid schema: ${reason}`);
  const visit = (schema: Schema, followed: string[]): void => {
    if (typeof schema.$ref === 'string') {
      invalid(followed.includes(schema.$ref), 'Circular reference detected in schema definitions');
      const [base, ...path] = schema.$ref.split('/');
      const target = path.reduce<Schema | undefined>((node, key) => node?.[key] as Schema | undefined, root);
      invalid(base !== '#' || !target, `the reference ${schema.$ref} is not defined in this schema`);
      return visit(target ?? {}, [...followed, schema.$ref]);
    }
    for (const keyword of NOT_IN_STRICT) invalid(keyword in schema, `'${keyword}' is not supported`);
    invalid(schema.type === 'object' && schema.additionalProperties !== false, "'additionalProperties' must be false");
    invalid(schema.anyOf && schema.type, "'anyOf' cannot stand beside 'type'");
    invalid(Number(schema.minItems) > 1, "'minItems' must be 0 or 1");
    invalid(
      Array.isArray(schema.enum) && schema.enum.some((value) => value && typeof value === 'object'),
      'complex enum',
    );
    invalid(
      typeof schema.pattern === 'string' && /\(\?<?[=!]|\\[1-9]/.test(schema.pattern),
      'lookaround or backreference',
    );

    for (const [name, property] of Object.entries((schema.properties ?? {}) as Record<string, Schema>)) {
      if (!(schema.required as string[] | undefined)?.includes(name)) counts.optional++;
      if (property.anyOf || Array.isArray(property.type)) counts.unions++;
      visit(property, followed);
    }
    for (const child of [schema.items, schema.anyOf, schema.allOf].flat()) if (child) visit(child as Schema, followed);
  };
  visit(root, ['#']);
}
