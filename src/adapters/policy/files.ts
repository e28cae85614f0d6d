import { randomUUID } from "node:crypto";
import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import type { PolicyFile, PolicyFiles, PolicyPort } from "../../domain/ports/policy.ts";
import { readText } from "../settings/documents.ts";
import { parseCedar } from "./cedar.ts";
import { parseConfigRules } from "./lists.ts";

type Found = Pick<PolicyFile, "layer" | "format" | "place"> & { path: string };

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOTDIR") return undefined;
    throw error;
  }
}

function stampOf(paths: readonly string[]): string {
  return paths
    .map(statOf)
    .map((stats) => stats && `${stats.ino}:${stats.size}:${stats.ctimeMs}`)
    .join();
}

function cedarFilesIn(folder: string): string[] {
  if (!statOf(folder)?.isDirectory()) return [];
  // Editors keep locks and copies under hidden names.
  const names = readdirSync(folder).filter((name) => /^[^.].*\.cedar$/.test(name));
  return names.sort().map((name) => join(folder, name));
}

/** Reads the policy files again only when `stat` shows a change, and keeps each one's last good rules under `home`. */
export function watchPolicyFiles(home: string): PolicyPort["files"] {
  const seen = new Map<string | undefined, { watched: string[]; stamp: string; files: Promise<PolicyFiles> }>();
  const keptFolder = (root: string): string => join(home, "last-good-policies", sha256(root));

  async function load(root: string, { path, ...found }: Found): Promise<PolicyFile[]> {
    const keptPath = join(keptFolder(root), sha256(path));
    const kept = await readText(keptPath);
    try {
      const text = await readText(path);
      if (text === undefined) return [];
      const changedAt = Math.max(statSync(path).ctimeMs, lstatSync(path).ctimeMs);
      const rules = await (found.format === "cedar"
        ? parseCedar(path, text)
        : parseConfigRules(path, text, found.layer));
      const good = JSON.stringify({ rules, changedAt });
      if (good !== kept) await replaceFile(keptPath, good);
      return [{ ...found, rules, changedAt }];
    } catch (error) {
      if (!(error instanceof ReeveError)) throw error;
      return [{ ...found, changedAt: 0, ...(kept && JSON.parse(kept)), problem: error.message }];
    }
  }

  async function loadAll(root: string, found: readonly Found[]): Promise<PolicyFile[]> {
    // A file that was removed has no last good version.
    const present = found.filter(({ path }) => statOf(path));
    const kept = statOf(keptFolder(root)) ? readdirSync(keptFolder(root)) : [];
    for (const name of kept.filter((name) => !name.includes(".") && !present.some(({ path }) => sha256(path) === name)))
      await rm(join(keptFolder(root), name), { force: true });
    return (await Promise.all(present.map((file) => load(root, file)))).flat();
  }

  return (folder) => {
    const known = seen.get(folder);
    if (known && stampOf(known.watched) === known.stamp) return known.files;

    const roots: [PolicyFile["layer"], string][] = [["user", home]];
    if (folder) roots.push(["project", join(folder, ".reeve")]);
    const trustRecord = folder && join(home, "trusted", sha256(folder));
    const folders = roots.map(([, root]) => join(root, "policies"));
    // Each stamp is taken before the reading that it stands for, so a change in between is seen next time.
    const folderStamp = stampOf(folders);
    const groups = roots.map(([layer, root]) => {
      const file = (path: string, format: Found["format"]): Found => {
        return { layer, format, path, place: layer === "user" ? path : relative(dirname(root), path) };
      };
      const cedar = cedarFilesIn(join(root, "policies")).map((path) => file(path, "cedar"));
      return { root, found: [file(join(root, "config.yaml"), "lists"), ...cedar] };
    });
    const paths = [
      ...groups.flatMap(({ found }) => found.map(({ path }) => path)),
      ...(trustRecord ? [trustRecord] : []),
    ];
    const stamp = `${folderStamp},${stampOf(paths)}`;
    const trustedAt = trustRecord ? statOf(trustRecord)?.ctimeMs : undefined;
    const files = Promise.all(groups.map(({ root, found }) => loadAll(root, found))).then(
      (loaded) => ({ files: loaded.flat(), trustedAt }),
      (error) => {
        seen.delete(folder);
        throw error;
      },
    );
    seen.set(folder, { watched: [...folders, ...paths], stamp, files });
    return files;
  };
}

async function replaceFile(path: string, text: string): Promise<void> {
  const temporary = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(temporary, text, { mode: 0o600, flush: true });
  await rename(temporary, path);
}
