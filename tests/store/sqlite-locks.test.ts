import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { open } from "./support.ts";

test.skipIf(!existsSync("/proc/locks"))("an open store keeps the lock that tells others of it", async () => {
  const home = scratchFolder();
  await (await open(home, "")).close();
  await open(home, "");
  const { ino } = statSync(join(home, "reeve.db"));
  expect(readFileSync("/proc/locks", "utf8")).toMatch(new RegExp(`READ +${process.pid} \\w+:\\w+:${ino} `));
});
