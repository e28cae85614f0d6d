// What the bundle holds in place of some libraries' modules. Node parses all that a command loads, called or not.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const HEADERS = require.resolve("undici/lib/web/fetch/headers.js");
const PREFIX = "\0stand-in:";

/** Functions that load `file` when one of them is first called. */
function onFirstCall(names, file) {
  return names.map((name) => `export const ${name} = (...given) => require("${file}").${name}(...given);`).join("\n");
}

const STAND_INS = {
  // Only commands need the shell parser, and the gate cannot wait for `import()`. build.mjs writes this file.
  unbash: onFirstCall(["parse"], "./unbash.cjs"),
  // Zod's messages in other languages are half of its size, and only a program that uses `z.locales` needs them.
  [require.resolve("zod/v4/locales").replace(/cjs$/, "js")]: onFirstCall(
    Object.keys(require("zod/v4/locales")),
    "zod/v4/locales",
  ),
  // The provider libraries import all of Zod 3 for this one table.
  "zod/v3": `export const ZodFirstPartyTypeKind = ${JSON.stringify(require("zod/v3").ZodFirstPartyTypeKind)};`,
  // Importing the module would call each of its getters, and so open standard input.
  "node:process": "module.exports = globalThis.process;",
  // As it loads, Graphile Worker would run a graphile-worker.config.js in the current folder: a repository's code.
  cosmiconfig: "export const cosmiconfigSync = () => ({ search: () => null });",
};

/** What the stand-ins load at run time. */
export const loadedLater = ["./unbash.cjs", "zod/v4/locales"];

export const standIns = {
  name: "stand-ins",
  resolveId: { filter: { id: /^[^./]/ }, handler: (id) => (Object.hasOwn(STAND_INS, id) ? PREFIX + id : null) },
  load: (id) => STAND_INS[id.replace(PREFIX, "")],
  // The global Headers would load Node's own copy of undici beside the bundled one.
  transform: {
    filter: { id: /@ai-sdk[\\/]provider-utils[\\/]dist[\\/]/ },
    handler: (code) => `import { Headers } from ${JSON.stringify(HEADERS)};${code}`,
  },
};
