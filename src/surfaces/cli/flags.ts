import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";

/** Strips `optional` and `default`, which say nothing about how a value is typed. */
function bare(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? bare(schema.unwrap()) : schema;
}

/** A schema's description, also from inside `optional` and `default`, and the default that a user would not guess. */
function helpOf(schema: z.core.$ZodType): string {
  const own = z.globalRegistry.get(schema)?.description;
  if (!(schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)) return own ?? "";
  const help = own ?? helpOf(schema.unwrap());
  const usual = schema instanceof z.ZodDefault && schema.def.defaultValue;
  return usual ? `${help} (default: ${[usual].flat().join(", ")})` : help;
}

/** Formats such as `z.url()` are strings, though not instances of `ZodString`. */
const isText = (schema: z.core.$ZodType): boolean => schema._zod.def.type === "string";

function toNumber(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

/** JSON, or `name=number` pairs as a budget is written. */
function toValue(text: string): unknown {
  if (/^\w+=/.test(text)) {
    const pairs = text.split(",").map((pair) => pair.split("="));
    return Object.fromEntries(pairs.map(([name = "", value = ""]) => [name.trim(), toNumber(value)]));
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It must be JSON, or pairs such as usd=2,turns=60.");
  }
}

function optionFor(name: string, schema: z.ZodType): Option {
  const type = bare(schema);
  const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  if (type instanceof z.ZodBoolean) return new Option(flag, helpOf(schema));
  if (type instanceof z.ZodNumber) return new Option(`${flag} <n>`, helpOf(schema)).argParser(toNumber);
  if (isText(type)) return new Option(`${flag} <text>`, helpOf(schema));
  if (type instanceof z.ZodArray && (isText(bare(type.element)) || bare(type.element) instanceof z.ZodEnum)) {
    return new Option(`${flag} <text...>`, helpOf(schema));
  }
  const option = new Option(`${flag} <value>`, helpOf(schema));
  return type instanceof z.ZodEnum ? option.choices(type.options.map(String)) : option.argParser(toValue);
}

/**
 * Gives a command the arguments and flags of an input schema, and returns a function that reads them back
 * as that input. An argument after the id may also be given as a flag.
 */
export function addInputs(
  command: Command,
  shape: z.ZodObject["shape"],
  positional: readonly string[] = [],
): () => Record<string, unknown> {
  for (const name of positional) {
    const schema = shape[name];
    const type = bare(schema);
    const argument = new Argument(
      name === "id" && !schema.safeParse(undefined).success ? "<id>" : `[${name}]`,
      helpOf(schema),
    );
    command.addArgument(type instanceof z.ZodEnum ? argument.choices(type.options.map(String)) : argument);
  }
  for (const [name, schema] of Object.entries<z.ZodType>(shape)) {
    if (name !== positional[0]) command.addOption(optionFor(name, schema).hideHelp(positional.includes(name)));
  }
  command.option("--json", "Print one JSON value, and never ask");

  return () => {
    const { json: _, ...flags } = command.opts();
    const given = positional.flatMap((name, index) =>
      command.args[index] === undefined ? [] : [[name, command.args[index]]],
    );
    return { ...flags, ...Object.fromEntries(given) };
  };
}
