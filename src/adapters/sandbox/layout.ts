import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { CommandView, Mount } from "../../domain/ports/workspace.ts";
import type { Environment } from "./environment.ts";
import { ifReachable, isWithin, realPath, statOf } from "./host.ts";
import { cachePaths, cargoHome, toolchainPaths } from "./toolchains.ts";

export interface Layout {
  env: Environment;
  /** The user's home folder, as commands know it. */
  userHome: string;
  /** Reeve's data and what the user's config hides. No toolchain or mount reveals these. */
  forbidden: readonly string[];
  /** What a hidden file is replaced with. */
  emptyFile: string;
  view: CommandView;
  canOverlay: boolean;
  hasNetwork: boolean;
  /** More host paths that it may read. */
  shown: readonly string[];
}

/** Replaced with empty folders, in which toolchains are then shown. The last three hold other disks, backups and shares. */
const PRIVATE_FOLDERS = ["/tmp", "/var/tmp", "/run", "/var/run", "/home", "/root", "/mnt", "/media", "/srv"];
const PRIVATE_FOLDER_VARIABLES = ["TMPDIR", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/** Root owns these, so it needs no capability to read them. */
const SYSTEM_CREDENTIALS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];

const CREDENTIAL_VARIABLES = `
  KUBECONFIG DOCKER_CONFIG GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AWS_SHARED_CREDENTIALS_FILE
  AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR NPM_CONFIG_USERCONFIG NETRC HISTFILE`
  .trim()
  .split(/\s+/);

/** The home folder is hidden whole. This list is for when the workspace is the home folder itself. */
const HOME_CREDENTIALS = `
  .ssh .gnupg .aws .azure .kube .docker .config .local/share .mozilla .password-store .claude .claude.json .codex
  .gemini .gitconfig .git-credentials .netrc .npmrc .pypirc .cargo/credentials.toml .bashrc .bash_profile .profile
  .zshrc .zshenv .bash_history .zsh_history`
  .trim()
  .split(/\s+/);

const MAX_LINK_HOPS = 8;

/** Bubblewrap's arguments for all that a command sees. Order matters: each mount covers those before it. */
export function layoutArguments(layout: Layout): string[] {
  const { env, userHome, view } = layout;
  const emptied = existing([
    ...PRIVATE_FOLDERS,
    ...PRIVATE_FOLDER_VARIABLES.flatMap((name) => env[name] ?? []),
    userHome,
    cargoHome(env, userHome),
  ]).filter((path) => statOf(path)?.isDirectory());
  const forbidden = existing([
    ...layout.forbidden,
    ...SYSTEM_CREDENTIALS,
    ...CREDENTIAL_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []),
    ...listeningSockets().filter((path) => !withinAny(path, emptied)),
  ]);

  const wanted = [userHome, ...toolchainPaths(env, userHome), ...layout.shown];
  // To show one toolchain, a folder that holds all of a private one is never opened.
  const mayShow = (path: string): boolean =>
    !withinAny(path, forbidden) && !emptied.some((folder) => isWithin(folder, path));
  const shown = outermost(existing(wanted).filter((path) => withinAny(path, emptied) && mayShow(path)));
  const caches = existing(cachePaths(env, userHome)).filter(mayShow);
  const inSight = (path: string): boolean => !withinAny(path, emptied) || withinAny(path, [...shown, ...caches]);
  const neverInView = [...forbidden, ...existing([userHome, ...HOME_CREDENTIALS.map((name) => join(userHome, name))])];

  return [
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...outermost(emptied).flatMap((path) => ["--tmpfs", path]),
    ...emptied.flatMap((path) => ["--dir", path]),
    ...shown.flatMap((path) => ["--ro-bind-try", path, path]),
    ...hiddenLinks(wanted, (path) => !inSight(path)).flatMap(([link, target]) => ["--symlink", target, link]),
    ...caches.flatMap((path) => cacheArguments(path, layout)),
    ...outermost(forbidden.filter(inSight)).flatMap((path) => cover(path, path, layout)),
    ...view.mounts.flatMap((mount) => [...mountArguments(mount, layout), ...coverInside(mount, neverInView, layout)]),
    ...view.masked.flatMap((path) => mask(path, layout)),
    ...["--chdir", view.cwd],
  ];
}

function existing(paths: readonly string[]): string[] {
  const real = [...new Set(paths)].flatMap((path) => (path.startsWith("/") ? (realPath(path) ?? []) : []));
  return [...new Set(real)].filter((path) => path !== "/" && !withinAny(path, ["/dev", "/proc"]));
}

function withinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

function outermost(paths: readonly string[]): string[] {
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}

/** A read-only mount does not stop a connection to a socket, and some daemons listen outside /run. */
function listeningSockets(): string[] {
  const table = ifReachable(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const paths = new Set(table.match(/(?<= )\/.*$/gm));
  return [...paths].filter((path) => statOf(path)?.isSocket());
}

/** The links on the way to these paths that an emptied folder took away, each with its real target. */
function hiddenLinks(paths: readonly string[], isHidden: (path: string) => boolean): [string, string][] {
  const links = new Map<string, string>();
  for (const path of new Set(paths)) {
    if ((realPath(path) ?? path) === path) continue;
    let folder = "/";
    for (const name of path.split("/")) {
      const step = join(folder, name);
      folder = realPath(step) ?? step;
      if (folder !== step && isHidden(step)) links.set(step, folder);
    }
  }
  return [...links];
}

function cacheArguments(path: string, layout: Layout): string[] {
  // With no overlay a cache is either full or writable, and a command that can download needs to write.
  if (!layout.canOverlay && layout.hasNetwork) return ["--tmpfs", path];
  return mountArguments({ from: path, at: path, access: "scratch" }, layout);
}

function mountArguments({ from, at, access }: Mount, layout: Layout): string[] {
  if (access === "scratch" && layout.canOverlay && statOf(from)?.isDirectory()) {
    return ["--overlay-src", from, "--tmp-overlay", at];
  }
  return [access === "write" ? "--bind" : "--ro-bind", from, at];
}

function cover(hostPath: string, at: string, layout: Layout): string[] {
  const stats = ifReachable(() => lstatSync(hostPath));
  if (!stats || stats.isSymbolicLink()) return [];
  return stats.isDirectory() ? ["--tmpfs", at] : ["--ro-bind", layout.emptyFile, at];
}

/** Hides again what a mount brings back, be it the original or its copy. */
function coverInside({ from, at }: Mount, hidden: readonly string[], layout: Layout): string[] {
  const inside = [from, at].flatMap((folder) =>
    hidden.filter((path) => path !== folder && isWithin(path, folder)).map((path) => relative(folder, path)),
  );
  return outermost([...new Set(inside)]).flatMap((path) => cover(join(from, path), join(at, path), layout));
}

/** A link cannot be mounted on, so its target is. Mounting on a missing file would create it. */
function mask(path: string, layout: Layout, hops = 0): string[] {
  const mount = layout.view.mounts.findLast(({ at }) => isWithin(path, at));
  const hostPath = mount ? join(mount.from, relative(mount.at, path)) : path;
  if (hops < MAX_LINK_HOPS && ifReachable(() => lstatSync(hostPath))?.isSymbolicLink()) {
    return mask(resolve(dirname(path), readlinkSync(hostPath)), layout, hops + 1);
  }
  return statOf(hostPath) ? cover(hostPath, path, layout) : [];
}
