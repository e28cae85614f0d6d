import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serverAt } from "../../src/adapters/store/postgres-server.ts";
import { account, freePort, query, startPostgres } from "../support/postgres.ts";
import { works } from "../support/programs.ts";
import { until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";
import { createRun, flush, freshUrl, open } from "./support.ts";

const hasPooler = works("pgbouncer", ["--version"]);

test.each([
  ["postgres://u@db.example.com/d", true],
  ["postgres:///d?host=db.example.com", true],
  ["postgres://u@127.0.0.1/d", false],
  ["postgres:///d?host=/run/postgresql", false],
  ["postgres://u@db.example.com/d?sslmode=disable", false],
  ["postgres://u@db.example.com/d?sslrootcert=ca.pem", false],
])("%s prefers TLS: %s", (url, prefersTls) => {
  expect(serverAt(url).prefersTls).toBe(prefersTls);
});

test("TLS is used where the server has it, and only `require` insists on a known certificate", async () => {
  const { url, start, stop, remove } = await startPostgres();
  onTestFinished(remove);
  await open("", `${url}?sslmode=prefer`);
  await expect(open("", `${url}?sslmode=require`)).rejects.toThrow("does not support SSL");

  const [{ data_directory: data }] = await query(url, "show data_directory");
  const [key, certificate] = [join(data, "server.key"), join(data, "server.crt")];
  const request =
    "req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], { stdio: "pipe" });
  chownSync(key, statSync(data).uid, statSync(data).gid);
  await query(url, "alter system set ssl = on");
  stop();
  start();

  await open("", `${url}?sslmode=prefer`);
  await open("", `${url}?sslmode=require&sslrootcert=${certificate}`);
  const used =
    "select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name = 'reeve'";
  expect(await query(url, used)).toEqual([{ ssl: true }]);
  await expect(open("", `${url}?sslmode=require`)).rejects.toThrow("Add sslrootcert=FILE");
});

async function pooled(direct: string, settings: string) {
  const url = new URL(direct);
  const port = await freePort();
  const folder = scratchFolder({
    "pooler.ini": `[databases]\n* = host=127.0.0.1 port=${url.port} user=reeve\n[pgbouncer]\nlisten_addr = 127.0.0.1
listen_port = ${port}\nunix_socket_dir =\nauth_type = any\n${settings}\n`,
  });
  chmodSync(folder, 0o755);
  const pooler = spawn("pgbouncer", ["pooler.ini"], { ...account(), cwd: folder, stdio: "ignore" });
  const ended = once(pooler, "exit");
  onTestFinished(async () => void (pooler.kill("SIGKILL") && (await ended)));
  url.port = String(port);
  await until(() => query(url.href, "select 1").catch(() => undefined));
  return url.href;
}

test.skipIf(!hasPooler)("a pooler in session mode works", async () => {
  const store = await open("", await pooled(freshUrl(), "pool_mode = session"));
  await store.transaction((tx) => createRun(tx, "run"), flush);
  expect(await store.read.head("run")).toMatchObject({ stream: "run" });
});

test.skipIf(!hasPooler).each([0, 1])(
  "one in transaction mode is refused untouched (round robin: %i)",
  async (inTurn) => {
    const url = await pooled(freshUrl(), `pool_mode = transaction\nserver_round_robin = ${inTurn}`);
    await Promise.all([1, 2].map(() => query(url, "select pg_sleep(0.2)")));
    await expect(open("", url)).rejects.toThrow("behind a pooler that shares sessions");
    expect(await query(url, "show search_path")).toEqual([{ search_path: '"$user", public' }]);
  },
);
