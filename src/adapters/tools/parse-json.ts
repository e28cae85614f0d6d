import { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { excessOfJson, MAX_DATA_VALUES } from "../../domain/sizes.ts";

const input = z.strictObject({ text: z.string().describe("The JSON text") });

export const parseJson: Tool<z.infer<typeof input>> = {
  name: "parse_json",
  description: "Parse JSON text into a value.",
  input,
  effect: "read",
  outputTrust: "system",
  inspect: async () => ({ kind: "internal" }),

  async run({ text }) {
    const json = text.replace(/^\ufeff/, "");
    const excess = excessOfJson(json, MAX_DATA_VALUES);
    if (excess) throw new ReeveError("invalid", `The JSON ${excess}.`);
    try {
      return JSON.parse(json);
    } catch (error) {
      const at = validLength(json);
      const lines = json.slice(0, at).split("\n");
      const place = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
      const problem = at === json.length ? "the text ends too soon" : `unexpected ${JSON.stringify(json[at])}`;
      throw new ReeveError("invalid", `Invalid JSON at ${place}: ${problem}.`, { cause: error });
    }
  },
};

/** The longest start of the text that could still become JSON. Node names a position for only some errors. */
function validLength(json: string): number {
  let [valid, invalid] = [0, json.length + 1];
  while (invalid - valid > 1) {
    const middle = (valid + invalid) >>> 1;
    if (couldContinue(json.slice(0, middle))) valid = middle;
    else invalid = middle;
  }
  return valid;
}

function couldContinue(start: string): boolean {
  try {
    JSON.parse(start);
    return true;
  } catch (error) {
    const message = messageOf(error);
    const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(message)?.[1];
    return message.startsWith("Unexpected end") || Number(position) >= start.length;
  }
}
