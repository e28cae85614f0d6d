// A Postgres cluster that waits for the disk, and lasts as long as the parent. Start it through scripts/run.mjs.
import { readFileSync } from "node:fs";
import { query, startPostgres } from "../tests/support/postgres.ts";

const { url, remove } = await startPostgres({ durable: true });
process.on("exit", remove);
for (const event of ["disconnect", "SIGINT", "SIGTERM"]) process.on(event, () => process.exit());

const [{ folder, version }] = await query(
  url,
  "select current_setting('data_directory') as folder, current_setting('server_version') as version",
);
process.send({ url, version, pid: Number.parseInt(readFileSync(`${folder}/postmaster.pid`, "utf8"), 10) });
