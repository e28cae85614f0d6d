import type { FileChange } from "../domain/ports/workspace.ts";
import type { RunState } from "../domain/run-state.ts";
import type { ChangedFile } from "../domain/views.ts";
import { pathIsGranted } from "./paths.ts";

const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata|fixtures)\/|(^|[/._-])(tests?|spec)\.\w+$|(^|\/)test[_-][^/]*$|Tests?\.\w+$/;
const SCRIPT =
  /(^|\/)(package\.json|Makefile|justfile|Rakefile|Taskfile\.ya?ml)$|(^|\/)(scripts|\.ci|\.github\/workflows)\/|\.sh$/i;
const RUNNER_SETTINGS =
  /(^|\/)((vitest|vite|jest|playwright|cypress|karma|babel|eslint)\.(config|conf|setup|workspace)\.\w+|\.(mocharc|eslintrc|babelrc|nycrc|npmrc|rspec)[\w.]*|tsconfig[\w.-]*\.json|biome\.jsonc?|conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|phpunit\.xml(\.dist)?)$/;

function affectsChecks({ path, before }: FileChange, checks: readonly string[]): ChangedFile["affectsChecks"] {
  // New settings can switch tests off; a new test or script cannot weaken one that was there.
  if (RUNNER_SETTINGS.test(path)) return "runner settings";
  if (!before) return undefined;
  if (TEST.test(path)) return "test";
  const namedByCheck = checks.some((check) => check.split(/\s+/).some((word) => word.replace(/^\.\//, "") === path));
  return namedByCheck || SCRIPT.test(path) ? "script" : undefined;
}

export function changeIsGranted(run: RunState, { path }: FileChange): boolean {
  return run.writtenPaths.has(path) || pathIsGranted(run.grant.write, path);
}

/** A change as the person who reviews the diff needs to see it. */
export function describeChange(run: RunState, file: FileChange): ChangedFile {
  const { path, before, after, added, removed } = file;
  return {
    path,
    change: before ? (after ? "modified" : "deleted") : "added",
    added,
    removed,
    granted: changeIsGranted(run, file),
    affectsChecks: affectsChecks(file, run.plan?.checks ?? []),
  };
}
