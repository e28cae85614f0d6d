import { resolve } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { PolicyPort } from "../../domain/ports/policy.ts";
import type { Installation } from "../../domain/settings.ts";
import { readText } from "../settings/documents.ts";
import { evaluateCedar, parseCedar } from "./cedar.ts";
import { watchPolicyFiles } from "./files.ts";
import { parseLists } from "./lists.ts";

/** No YAML mapping starts as a Cedar comment, annotation or policy does. */
const CEDAR_START = /^\s*(?:\/\/|@|(?:permit|forbid)\s*\()/;

export function createPolicy({ home, workingFolder }: Installation): PolicyPort {
  return {
    files: watchPolicyFiles(home),
    evaluate: evaluateCedar,
    parse: (name, text) => (name.endsWith(".cedar") || CEDAR_START.test(text) ? parseCedar : parseLists)(name, text),
    async read(path) {
      const text = await readText(resolve(workingFolder, path));
      if (text === undefined) throw new ReeveError("invalid", `${path} cannot be read: there is no such file.`);
      return text;
    },
  };
}
