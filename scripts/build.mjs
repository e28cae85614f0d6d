// Bundles the source with its pure-JavaScript libraries: reading a few files is what makes the CLI start quickly.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist/chunks", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/index.ts", "src/bin.ts", "src/testing.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  // Keeps what the source imports on first use out of start-up.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // These find files of their own at run time.
  external: [
    "@cedar-policy/cedar-wasm",
    "@huggingface/transformers",
    "@vscode/ripgrep",
    "graphile-worker",
    "pg",
    "undici",
  ],
  mainFields: ["module", "main"],
  // Bundled CommonJS libraries require Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
  metafile: true,
  logLevel: "warning",
});
chmodSync("dist/bin.js", 0o755);

const folders = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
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
