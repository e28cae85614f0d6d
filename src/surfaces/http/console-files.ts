import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { getMimeType } from "hono/utils/mime";
import { ReeveError } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import type { Exchange } from "./credentials.ts";

/** Inline styles are let through for the console's components. With no remote address allowed, they can send nothing. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join("; ");

const NOT_BUILT = "Reeve's API is running, but its console is not built. Run `npm run build`, then start it again.\n";

/** The build puts a hash of the content in the name of each file here. */
const HASHED = "/assets/";

interface ConsoleFile {
  type: string;
  tag: string;
  plain: Uint8Array<ArrayBuffer>;
  gzipped: Uint8Array<ArrayBuffer>;
}

async function load(folder: string): Promise<Map<string, ConsoleFile>> {
  const entries = existsSync(folder) ? await readdir(folder, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  const loaded = paths.map(async (path): Promise<[string, ConsoleFile]> => {
    const plain = await readFile(path);
    const type = getMimeType(path) ?? "application/octet-stream";
    const file = { type, tag: `W/"${sha256(plain).slice(0, 32)}"`, plain, gzipped: await promisify(gzip)(plain) };
    return [`/${relative(folder, path).replaceAll(sep, "/")}`, file];
  });
  return new Map(await Promise.all(loaded));
}

/** Serves the built console from memory, so that no address ever becomes a path on disk. */
export function consoleFiles(folder: string): (exchange: Exchange) => Promise<Response> {
  let loading: ReturnType<typeof load> | undefined;

  return async ({ req }) => {
    loading ??= load(folder).catch((error) => {
      loading = undefined;
      throw error;
    });
    const files = await loading;
    const hashed = req.path.startsWith(HASHED);
    const file = files.get(req.path) ?? (hashed ? undefined : files.get("/index.html"));
    if (!file && hashed) throw new ReeveError("not_found", `The console has no file ${req.path}.`);
    if (!file) return new Response(NOT_BUILT, { status: 404 });

    const headers = {
      "Content-Type": file.type,
      "Content-Security-Policy": POLICY,
      "Cache-Control": hashed ? "public, max-age=31536000, immutable" : "no-cache",
      ETag: file.tag,
      Vary: "Accept-Encoding",
    };
    if (req.header("if-none-match") === file.tag) return new Response(null, { status: 304, headers });
    if (!/\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(req.header("accept-encoding") ?? ""))
      return new Response(file.plain, { headers });
    return new Response(file.gzipped, { headers: { ...headers, "Content-Encoding": "gzip" } });
  };
}
