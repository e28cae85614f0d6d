import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ProgramRequest } from "../../domain/ports/sandbox.ts";
import type { CommandView, Mount } from "../../domain/ports/workspace.ts";
import { homeInSandbox, isWithin, realPath } from "./host.ts";
import { programPaths } from "./toolchains.ts";

const LOGIN_FOLDER = "/tmp/.reeve-login";

/**
 * Takes pairs of a mounted login file and its place, `--`, and the command. The program may rewrite its login, so it
 * gets a copy, in memory. This runs inside the sandbox, where a link that it left in a kept folder leads nowhere.
 */
const SCRIPT = `
while [ "$1" != -- ]; do
  cat "$1" > "$1.copy" && mkdir -p "\${2%/*}" && ln -sfT "$1.copy" "$2" || exit
  shift 2
done
shift
exec "$@"`;

function foldersUp({ cwd, mounts }: CommandView): string[] {
  const folders: string[] = [];
  for (let folder = cwd; folder !== "/" && mounts.some(({ at }) => isWithin(folder, at)); folder = dirname(folder))
    folders.push(folder);
  return folders;
}

export async function prepareProgram(
  { command, view, shown, hidden, login, kept }: ProgramRequest,
  userHome: string,
): Promise<{ script: string; args: string[]; view: CommandView; shown: string[] }> {
  const onHost = (path: string): string => (path.startsWith("~/") ? join(userHome, path.slice(2)) : path);
  const home = homeInSandbox(userHome);
  const inside = (path: string): string => join(realPath(home) ?? home, path.slice(2));
  for (const { from } of kept) await mkdir(from, { recursive: true, mode: 0o700 });
  const mounted = (index: number): string => `${LOGIN_FOLDER}/${index}`;
  const mounts = [
    ...view.mounts,
    ...kept.map(({ from, at }): Mount => ({ from, at: inside(at), access: "write" })),
    ...login.map((path, index): Mount => ({ from: onHost(path), at: mounted(index), access: "read" })),
  ];
  return {
    script: SCRIPT,
    args: [...login.flatMap((path, index) => [mounted(index), inside(path)]), "--", ...command],
    view: {
      ...view,
      mounts,
      masked: [...view.masked, ...foldersUp(view).flatMap((folder) => hidden.map((name) => join(folder, name)))],
    },
    shown: [...programPaths(command[0], userHome), ...shown.map(onHost)],
  };
}
