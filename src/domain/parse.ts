import { z } from "zod";
import { ReeveError } from "./errors.ts";
import { isJsonObject, type Json } from "./json.ts";
import { excessOf, measure } from "./sizes.ts";

export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
}

/** Input that was refused. It keeps each problem's path, so that a reader of files can add the line. */
export class InvalidInput extends ReeveError {
  readonly problems: readonly Problem[];

  constructor(subject: string, problems: readonly Problem[], lineOf?: (path: Path) => number | undefined) {
    super("invalid", `${subject} is not valid: ${describeProblems(problems, lineOf)}`);
    this.problems = problems;
  }
}

const MAX_PROBLEMS_SHOWN = 5;

function describeProblems(problems: readonly Problem[], lineOf?: (path: Path) => number | undefined): string {
  const lines = problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ path, message }) => {
    const line = lineOf?.(path);
    const place = [line && `line ${line}`, z.core.toDotPath(path)].filter(Boolean).join(", ");
    return place ? `${place}: ${message}` : message;
  });
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  return lines.length === 1 ? lines.join("") : lines.map((line) => `\n  ${line}`).join("");
}

export function problemsOf(error: z.core.$ZodError): Problem[] {
  return error.issues.flatMap((issue): Problem[] =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ path: [...issue.path, key], message: `unknown key "${key}"` }))
      : [
          {
            path: issue.path,
            message: issue.message.replace(/^Invalid input: /, "").replace(/received undefined$/, "but it is missing"),
          },
        ],
  );
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown, subject: string): T {
  const excess = excessOf(measure(input));
  if (excess) throw new InvalidInput(subject, [{ path: [], message: `it ${excess}` }]);
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw new InvalidInput(subject, problemsOf(parsed.error));
}

/** A strict object in which null means absent, as it does for an empty YAML key and for many models. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>, z.input<z.ZodObject<Shape>>> {
  return z.preprocess(
    (value: z.input<z.ZodObject<Shape>>) =>
      isJsonObject(value) ? Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null)) : value,
    z.strictObject(shape),
  );
}

const MAX_DEPTH = 64;

function isJson(value: unknown, depth: number): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean";
  if (value === null) return true;
  const plain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return plain && depth < MAX_DEPTH && Object.values(value).every((member) => isJson(member, depth + 1));
}

/** Any JSON. Unlike `z.json()`, its JSON Schema has no recursion, which several providers refuse. */
export const jsonValue = z
  .unknown()
  .refine((value) => isJson(value, 0), `must be JSON, nested at most ${MAX_DEPTH} deep`) as z.ZodType<Json, Json>;
