// The benchmark's own access to the two databases. Drivers load on first use, so no subject pays for the other's.
import { createRequire } from "node:module";

export function openSqlite(file, options) {
  const driver = Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20";
  const Sqlite = createRequire(import.meta.url)(driver);
  return new Sqlite(file, options);
}

/** As it will be once the write-ahead log is folded in. */
export const sqliteBytes = (database) =>
  database.pragma("page_count", { simple: true }) * database.pragma("page_size", { simple: true });

export async function query(url, text) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

export async function postgresBytes(url) {
  const [{ bytes }] = await query(url, "select pg_database_size(current_database()) as bytes");
  return Number(bytes);
}
