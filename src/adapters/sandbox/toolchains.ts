import { readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { type Environment, TOOLCHAIN_VARIABLES } from "./environment.ts";
import { ifReachable, realPath, searchPath, statOf } from "./host.ts";

/** Under the home folder: these hold programs, and by convention no credentials. */
const TOOLCHAINS = `
  .nvm .fnm .volta .nodenv .pyenv .rustup .rbenv .rvm .rubies .goenv .jenv .asdf .sdkman .ghcup .opam .nix-profile
  .tool-versions .virtualenvs .conda/envs .local/lib .local/pipx .local/share/fnm .local/share/pnpm
  .local/share/mise .local/share/pipx .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs
  .local/share/gem .cache/node/corepack .cache/ms-playwright .cache/pypoetry/virtualenvs`
  .trim()
  .split(/\s+/);

const PACKAGE_CACHES = [".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"];

/** What programs need from beside their `bin`. Not all of it: many tools keep their token there. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/** A folder with one of these is an installation and nothing else: Conda, Homebrew, Go, a JDK. */
const INSTALLATION_MARKS = ["conda-meta", "Cellar", "pkg/tool", "lib/jvm.cfg"];

const SYSTEM_PROGRAMS = /^\/(usr\/)?s?bin$/;

export function cargoHome(env: Environment, userHome: string): string {
  return env.CARGO_HOME ?? join(userHome, ".cargo");
}

/** The paths that the user's programs need. They may be missing, be links, or be in plain sight already. */
export function toolchainPaths(env: Environment, userHome: string): string[] {
  const programFolders = [...searchPath(env.PATH), dirname(process.execPath)];
  const realFolders = new Set(programFolders.flatMap((folder) => realPath(folder) ?? []));
  const linked = new Set([...realFolders].flatMap(linkedPrograms));
  return [
    ...TOOLCHAINS.map((path) => join(userHome, path)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []).filter((path) => isAbsolute(path)),
    ...programFolders,
    ...linked,
    ...[...new Set([...realFolders, ...[...linked].map((program) => dirname(program))])].flatMap((folder) =>
      supportOf(folder, userHome),
    ),
    ...cargoSettings(join(cargoHome(env, userHome), "config.toml")),
  ];
}

/** What one program needs, wherever it is. */
export function programPaths(program: string, userHome: string): string[] {
  return [program, ...supportOf(dirname(realPath(program) ?? program), userHome)];
}

/** Downloaded packages, which builds need when they have no network. */
export function cachePaths(env: Environment, userHome: string): string[] {
  const goPath = env.GOPATH?.split(delimiter)[0] || join(userHome, "go");
  return [
    ...PACKAGE_CACHES.map((path) => join(userHome, path)),
    ...["registry", "git"].map((name) => join(cargoHome(env, userHome), name)),
    env.GOMODCACHE ?? join(goPath, "pkg/mod"),
  ];
}

function linkedPrograms(folder: string): string[] {
  if (SYSTEM_PROGRAMS.test(folder)) return [];
  return (ifReachable(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .flatMap((entry) => realPath(join(folder, entry.name)) ?? [])
    .filter((target) => {
      const stats = statOf(target);
      return stats?.isFile() && (stats.mode & 0o111) !== 0;
    });
}

function supportOf(folder: string, userHome: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder);
  if (packages) return [packages[0]];
  if (!/^(s?bin|condabin)$/.test(basename(folder))) return [];
  const prefix = dirname(folder);
  if (INSTALLATION_MARKS.some((mark) => statOf(join(prefix, mark)))) return [folder, prefix];
  // In these two, `share` is where every application keeps its data.
  const isPersonal = prefix === userHome || basename(prefix) === ".local";
  return [folder, ...[...BESIDE_BIN, ...(isPersonal ? [] : ["share"])].map((name) => join(prefix, name))];
}

/** Cargo finds its cache by the registry that this file names, but the file can also hold a token. */
function cargoSettings(file: string): string[] {
  const text = statOf(file)?.isFile() ? ifReachable(() => readFileSync(file, "utf8")) : undefined;
  return text === undefined || /token|secret|password|credential|@|\benv\b/i.test(text) ? [] : [file];
}
