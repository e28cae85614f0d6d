// Runs a TypeScript file on any supported Node: node scripts/run.mjs FILE [ARGUMENTS...]
import { relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const [entry, ...args] = process.argv.slice(2);
if (!entry) {
  console.error("Usage: node scripts/run.mjs FILE [ARGUMENTS...]");
  process.exit(2);
}

// Under node_modules, so that the bundle finds the packages it leaves out.
const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(root, "node_modules/.cache/run", relative(root, entry).replace(/\W/g, "-"));
await build({
  entryPoints: { main: entry },
  outdir,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  // Without splitting, esbuild hoists the packages of lazily imported modules to the top.
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  sourcemap: true,
});

const main = resolve(outdir, "main.mjs");
process.argv = [process.execPath, main, ...args];
process.setSourceMapsEnabled(true);
await import(pathToFileURL(main).href);
