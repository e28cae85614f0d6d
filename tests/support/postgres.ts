import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const folders = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
  ...(process.env.PATH ?? "").split(":"),
];
const BIN = folders.find((folder) => existsSync(join(folder, "initdb")));

/** The path of one of Postgres's programs. */
export const postgresProgram = (name: string) => join(BIN ?? "", name);

/** The programs of a Postgres that has pgvector: in REEVE_TEST_PGVECTOR, or else any that is installed. */
export function pgvectorPrograms() {
  const { REEVE_TEST_PGVECTOR: named } = process.env;
  return (named ? [named] : folders).find((folder) => {
    if (!existsSync(join(folder, "initdb")) || !existsSync(join(folder, "pg_config"))) return false;
    const shared = execFileSync(join(folder, "pg_config"), ["--sharedir"], { encoding: "utf8" }).trim();
    return existsSync(join(shared, "extension/vector.control"));
  });
}

/** Postgres refuses to run as root. */
export function account() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A cluster of its own, in a scratch folder and on loopback. Unless `durable`, it does not wait for the disk. */
export async function startPostgres({ durable = false, programs = BIN ?? "" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "reeve-postgres-"));
  const user = account();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (name: string, ...args: string[]) =>
    void execFileSync(join(programs, name), ["-D", join(folder, "data"), ...args], {
      ...user,
      cwd: folder,
      stdio: "pipe",
    });
  run("initdb", "--username=reeve", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync");
  const port = await freePort();
  const settings = `-p ${port} -h 127.0.0.1 -k '' -N 300 -c fsync=${durable} -c full_page_writes=${durable}`;
  const start = () => run("pg_ctl", "start", "-w", "-l", join(folder, "log"), "-o", settings);
  const stop = (mode: "fast" | "immediate" = "fast") => run("pg_ctl", "stop", "-w", "-m", mode);
  start();
  return {
    url: `postgres://reeve@127.0.0.1:${port}/postgres`,
    start,
    stop,
    remove() {
      if (existsSync(join(folder, "data/postmaster.pid"))) stop("immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export function withDatabase(url: string, name: string) {
  return Object.assign(new URL(url), { pathname: name }).href;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** A database with Reeve's tables, which the others are copied from. */
export const TEMPLATE = "migrated";
const made = new Map<string, string>();

/** The settings that put a home's data in a database of its own. They are empty outside the `postgres` project. */
export function databaseEnv(home: string): { REEVE_DATABASE_URL?: string } {
  const cluster = process.env.REEVE_TEST_CLUSTER;
  if (!cluster) return {};
  const name = `home_${createHash("sha256").update(home).digest("hex").slice(0, 16)}`;
  if (!made.has(name)) execFileSync(postgresProgram("createdb"), ["--maintenance-db", cluster, "-T", TEMPLATE, name]);
  made.set(name, cluster);
  return { REEVE_DATABASE_URL: withDatabase(cluster, name) };
}

export async function dropDatabases() {
  // Each waits for a checkpoint, and together they share one.
  await Promise.all([...made].map(([name, cluster]) => query(cluster, `drop database ${name} with (force)`)));
  made.clear();
}
