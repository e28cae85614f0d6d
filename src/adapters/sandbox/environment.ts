import { readFileSync } from "node:fs";
import { RUN_MARKER_VARIABLE } from "../../domain/ports/sandbox.ts";
import { ifReachable } from "./host.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Each names a toolchain's folder or a file of certificates, which the sandbox therefore shows. */
export const TOOLCHAIN_VARIABLES = `
  NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT
  JAVA_HOME SDKMAN_DIR RBENV_ROOT GEM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR ANDROID_HOME
  PLAYWRIGHT_BROWSERS_PATH SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE
  REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO`
  .trim()
  .split(/\s+/);

const SETTING_VARIABLES = `
  PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ CI CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH
  LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR NODE_PATH NODE_ENV PYTHONPATH PYENV_VERSION
  CONDA_DEFAULT_ENV CARGO_HOME RUSTUP_TOOLCHAIN RUSTFLAGS GOPATH GOMODCACHE GOFLAGS GOTOOLCHAIN GOPRIVATE
  CGO_ENABLED GEM_PATH RBENV_VERSION DOTNET_ROOT`
  .trim()
  .split(/\s+/);

const REGISTRY_VARIABLE =
  /^(npm_config_registry|COREPACK_NPM_REGISTRY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GOPROXY|GOSUMDB)$/i;
const PROXY_VARIABLE = /^(https?|all|no)_proxy$/i;

/** An allow list, because no deny list knows the name of every key. */
export function commandEnvironment(
  env: Environment,
  options: { runId: string; passEnv: readonly string[]; sandboxed: boolean },
): Record<string, string> {
  const clean: Record<string, string> = { TERM: "dumb", PAGER: "cat", GIT_TERMINAL_PROMPT: "0" };
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue;
    // The host's proxy and temporary folder do not exist in the sandbox.
    const hostOnly = PROXY_VARIABLE.test(name) || name === "TMPDIR";
    if (hostOnly && options.sandboxed) continue;
    if (options.passEnv.includes(name)) clean[name] = value;
    else if (PROXY_VARIABLE.test(name) || REGISTRY_VARIABLE.test(name)) clean[name] = withoutCredentials(value);
    else if (hostOnly || isSetting(name)) clean[name] = value;
  }
  return { ...clean, [RUN_MARKER_VARIABLE]: options.runId };
}

function isSetting(name: string): boolean {
  return name.startsWith("LC_") || SETTING_VARIABLES.includes(name) || TOOLCHAIN_VARIABLES.includes(name);
}

/** Takes a list of URLs, whose schemes may be missing and whose passwords may be unescaped. */
function withoutCredentials(urls: string): string {
  return urls
    .split(/([\s,|]+(?=\w+:\/\/))/)
    .map((url) => url.replace(/^(\w+:\/\/)?.*@/s, "$1").replace(/\?[^\s,|]*/g, ""))
    .join("");
}

/** The runs whose commands started this process. Ancestors count, since a command can unset the marker. */
export function enclosingRuns(env: Environment): string[] {
  const markers = [env[RUN_MARKER_VARIABLE]];
  const read = (pid: number, file: string): string =>
    ifReachable(() => readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";
  const first = process.platform === "linux" ? process.pid : 0;
  for (let pid = first; pid > 0; pid = Number(/^PPid:\s*(\d+)/m.exec(read(pid, "status"))?.[1] ?? 0)) {
    markers.push(new RegExp(`(?:^|\0)${RUN_MARKER_VARIABLE}=([^\0]*)`).exec(read(pid, "environ"))?.[1]);
  }
  return [...new Set(markers.filter((id) => id !== undefined))];
}
