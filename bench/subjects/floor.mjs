// The least that any durable program does: a bare HTTP loop, or bare promises, and one row a step, flushed for writes.
import { join } from "node:path";
import { openSqlite, postgresBytes, sqliteBytes } from "../stores.mjs";
import { bareLoop } from "./bare-loop.mjs";

const TABLE = "create table if not exists log (value text)";

function sqliteLog(folder, flush) {
  const database = openSqlite(join(folder, "floor.db"));
  database.pragma("journal_mode = WAL");
  database.pragma(`synchronous = ${flush ? "FULL" : "NORMAL"}`);
  database.exec(TABLE);
  const insert = database.prepare("insert into log values (?)");
  return { add: (value) => insert.run(value), bytes: () => sqliteBytes(database), close: () => database.close() };
}

async function postgresLog(url, flush) {
  const { default: pg } = await import("pg");
  const pool = new pg.Pool({ connectionString: url, options: `-c synchronous_commit=${flush ? "on" : "off"}` });
  await pool.query(TABLE);
  return {
    add: (value) => pool.query({ name: "add", text: "insert into log values ($1)", values: [value] }),
    bytes: () => postgresBytes(url),
    close: () => pool.end(),
  };
}

export async function open({ folder, databaseUrl, modelUrl, tool, work }) {
  const flush = tool === "write";
  const log = databaseUrl ? await postgresLog(databaseUrl, flush) : sqliteLog(folder, flush);
  async function step(name, run) {
    const value = await run();
    await log.add(JSON.stringify([name, value]));
    return value;
  }
  const take = ({ id, ms }) => step(id, () => work({ key: id, ms }));
  async function follow(branch) {
    for (const each of branch) await take(each);
  }
  return {
    agent: (turns) => bareLoop({ modelUrl, turns, work, step }),
    graph: (graph) => async () => {
      await Promise.all(graph.branches.map(follow));
      if (graph.join) await take(graph.join);
    },
    storedBytes: log.bytes,
    close: log.close,
  };
}
