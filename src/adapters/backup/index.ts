import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { BackupFiles } from "../../domain/ports/backup.ts";
import type { Installation } from "../../domain/settings.ts";

export function createBackupFiles({ home, user, workingFolder }: Installation): BackupFiles {
  return {
    write: async (path, produce) => (await import("./archive.ts")).writeArchive(resolve(workingFolder, path), produce),

    async *read(path) {
      yield* (await import("./archive.ts")).readArchive(resolve(workingFolder, path));
    },

    async trustKeys(fingerprints) {
      const { default: yaml } = await import("yaml");
      const path = join(home, "config.yaml");
      const document = yaml.parseDocument(existsSync(path) ? await readFile(path, "utf8") : "");
      const trusted = [...new Set([...(user.trustedKeys ?? []), ...fingerprints])];
      document.set("trustedKeys", trusted);
      await mkdir(home, { recursive: true, mode: 0o700 });
      await writeFile(path, document.toString(), { flush: true });
      user.trustedKeys = trusted;
    },

    async setAside(file) {
      if (!existsSync(file)) return undefined;
      const aside = `${file}.${Date.now()}`;
      await rename(file, aside);
      return aside;
    },
  };
}
