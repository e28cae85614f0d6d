import { chmodSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/index.ts", "src/bin.ts", "src/testing.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...optionalDependencies }),
  logLevel: "warning",
});
chmodSync("dist/bin.js", 0o755);
