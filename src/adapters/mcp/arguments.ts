import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { messageOf } from "../../domain/errors.ts";
import type { JsonObject } from "../../domain/json.ts";
import type { Problem } from "../../domain/parse.ts";

type Validate = (args: unknown) => { errorMessage?: string };

const compiled = new WeakMap<JsonObject, Validate>();

/** This validator interprets a schema, where others would compile a server's text into code. */
function compile(schema: JsonObject): Validate {
  const version = /draft-0([467])/.exec(String(schema.$schema))?.[1];
  const draft = version === "4" ? "4" : version ? "7" : "2020-12";
  const validate = new CfWorkerJsonSchemaValidator({ draft, shortcircuit: false }).getValidator(
    structuredClone(schema),
  );
  compiled.set(schema, validate);
  return validate;
}

/** Lines that only say that a part of the value has a problem, which the next line then names. */
const ENCLOSING = /^(Property ".*" does not match|Items did not match|A subschema had errors)/;

function problemsIn(report: string): Problem[] {
  const all = report.split(/; (?=#)/).map((line) => {
    const [, pointer = "", message = line] = /^#(\S*): (.*)$/s.exec(line) ?? [];
    const steps = pointer.split("/").slice(1);
    const path = steps.map((step) => decodeURI(step).replaceAll("~1", "/").replaceAll("~0", "~"));
    return { path: path.map((step) => (/^\d+$/.test(step) ? Number(step) : step)), message };
  });
  const specific = all.filter(({ message }) => !ENCLOSING.test(message));
  // A value that fails its own schema is reported as an unknown key too.
  return (specific.length > 0 ? specific : all).flatMap((problem) => {
    if (problem.message !== "False boolean schema.") return [problem];
    const isKnown = specific.some(
      (other) => other !== problem && problem.path.every((step, index) => other.path[index] === step),
    );
    return isKnown ? [] : [{ ...problem, message: "unknown key" }];
  });
}

export function checkArguments(schema: JsonObject, args: unknown): Problem[] {
  try {
    const { errorMessage } = (compiled.get(schema) ?? compile(schema))(args);
    return errorMessage === undefined ? [] : problemsIn(errorMessage);
  } catch (error) {
    return [{ path: [], message: `the tool's own schema cannot be used: ${messageOf(error)}` }];
  }
}
