import picomatch from "picomatch";

/** File names that usually hold credentials. Reading one asks, and commands do not see it. */
export const SECRET_FILE_NAMES = [
  ".env",
  ".env.*",
  ".envrc",
  ".netrc",
  ".pypirc",
  ".git-credentials",
  "id_rsa",
  "id_dsa",
  "id_ecdsa",
  "id_ed25519",
  "*.pem",
  "*.key",
  "*.p12",
  "*.pfx",
] as const;

let secretNames: ((path: string) => boolean) | undefined;

function hasSecretName(path: string): boolean {
  secretNames ??= picomatch(
    SECRET_FILE_NAMES.map((name) => `**/${name}`),
    { dot: true, flags: "is", ignore: ["**/*.{example,sample,template,dist}", "**/{node_modules,site-packages}/**"] },
  );
  return secretNames(path);
}

/** `visible` holds the globs that the project has declared harmless. Paths are relative to the workspace. */
export function secretFileMatcher(visible: readonly string[]): (path: string) => boolean {
  const isVisible = picomatch([...visible], { dot: true });
  return (path) => hasSecretName(path.replace(/^(\.\.\/)+/, "")) && !isVisible(path);
}
