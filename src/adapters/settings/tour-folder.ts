import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { ReeveError } from "../../domain/errors.ts";
import type { Installation } from "../../domain/settings.ts";
import { TOUR_FILES } from "../../domain/tour.ts";
import { readText } from "./documents.ts";

const noteIn = (home: string): string => join(home, "tour-folder");

export async function findTourFolder(home: string): Promise<string | undefined> {
  const folder = await readText(noteIn(home));
  return folder !== undefined && existsSync(folder) ? folder : undefined;
}

/** Beside the data folder, since no command may see inside it; where that is read-only, in the temporary folder. */
export async function makeTourFolder({ home, env }: Installation): Promise<string> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const parent = await mkdtemp(`${home}-tour-`).catch(() => mkdtemp(join(tmpdir(), "reeve-tour-")));
  const folder = join(await realpath(parent), "shop");
  for (const [path, content] of Object.entries(TOUR_FILES)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  const author = ["-c", "user.name=Tour", "-c", "user.email=tour@example.com"];
  try {
    for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Add refunds"]])
      await promisify(execFile)("git", [...author, ...args], { cwd: folder, env: { PATH: env.PATH } });
  } catch (cause) {
    await rm(parent, { recursive: true });
    throw new ReeveError("failed", "The tour needs git. `reeve doctor` says how to get it.", { cause });
  }
  await writeFile(noteIn(home), folder);
  return folder;
}
