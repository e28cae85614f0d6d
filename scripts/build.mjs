// Bundles the source with its pure-JavaScript libraries: reading a few files is what makes the CLI start quickly.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { loadedLater, standIns } from "./stand-ins.mjs";

const forNode = {
  platform: "node",
  transform: { target: "node20.19" },
  resolve: { mainFields: ["module", "main"] },
  checks: { ineffectiveDynamicImport: false, pluginTimings: false },
  // Anything else, such as an import that cannot be found, would otherwise fail only when a user reaches it.
  onLog: (_level, log, handle) => handle("error", log),
};
// Names and lines are kept, so a stack trace can be read. One character past ASCII would double a file in memory.
const readable = { comments: false, charset: "ascii" };

/** What always loads together is one file: a module and all that it imports. The higher priority takes what is shared. */
const groups = [
  { name: "home", test: /src[\\/]adapters[\\/]settings[\\/]home\.ts$/, priority: 3 },
  { name: "catalogue", test: /src[\\/](services[\\/]catalogue|domain[\\/]queue)\.ts$/, priority: 2 },
  { name: "wiring", test: /src[\\/]wiring\.ts$/, priority: 1 },
];

// Late, so that a build that fails leaves the last one whole.
const clearOld = { name: "clear-old", generateBundle: () => rmSync("dist/chunks", { recursive: true, force: true }) };

const bundles = [
  await build({
    ...forNode,
    input: ["src/index.ts", "src/bin.ts", "src/testing.ts"],
    // The packages find files of their own at run time. pg loads pg-native only when asked to.
    external: [/^@cedar-policy\//, "@huggingface/transformers", "@vscode/ripgrep", "pg-native", ...loadedLater],
    makeAbsoluteExternalsRelative: false,
    plugins: [standIns, clearOld],
    preserveEntrySignatures: "allow-extension",
    output: { ...readable, dir: "dist", chunkFileNames: "chunks/[name]-[hash].js", codeSplitting: { groups } },
  }),
  await build({ ...forNode, input: "unbash", output: { ...readable, file: "dist/chunks/unbash.cjs", format: "cjs" } }),
];
chmodSync("dist/bin.js", 0o755);

const modules = bundles.flatMap(({ output }) => output.flatMap(({ moduleIds = [] }) => moduleIds));
const folders = modules.flatMap((path) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(path) ?? []);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join(`\n\n${"-".repeat(80)}\n\n`));

if (!process.argv.includes("--no-console")) {
  await (await import("vite")).build({ configFile: "console/vite.config.ts" });
}
