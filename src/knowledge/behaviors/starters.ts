import type { BehaviorContent } from "../../domain/behaviors.ts";

type Starter = { name: string } & Pick<BehaviorContent, "description" | "instruction"> & Partial<BehaviorContent>;

const LOCK_FILES = [
  "package-lock.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "Cargo.lock",
  "poetry.lock",
  "uv.lock",
  "Gemfile.lock",
  "composer.lock",
  "go.sum",
].map((name) => `**/${name}`);

/** Their rules name only what no project does on purpose, since they are installed without being read. */
export const STARTERS: readonly Starter[] = [
  {
    name: "leave-installed-packages-alone",
    description: "Never edit an installed package.",
    instruction:
      "Do not edit files in node_modules, .venv or site-packages: the next install undoes it, and it is not in " +
      "the diff. Change the calling code or the dependency's version.",
    conditions: { always: true, phases: ["executing"] },
    rules: [
      {
        kind: "must_not_call",
        call: { tools: ["write_file", "edit_file"], paths: ["node_modules/**", ".venv/**", "venv/lib/**"] },
      },
    ],
  },
  {
    name: "change-dependencies-with-the-package-manager",
    description: "Adding, removing or upgrading a dependency.",
    instruction:
      "Check first whether the standard library or a present dependency does the job. Use the project's package " +
      "manager, and let it write the lock file: never edit one by hand. Change only the packages that the task " +
      "needs. For a major version, look for each use of what it removed.",
    examples: ["upgrade the dependency to the latest version", "add a package", "bump a vulnerable library"],
    rules: [{ kind: "must_not_call", call: { tools: ["write_file", "edit_file"], paths: LOCK_FILES } }],
  },
  {
    name: "reproduce-before-fixing",
    description: "Fixing a bug, a crash, a regression or a wrong result.",
    instruction:
      "Make the fault happen first, with a test where the project has tests. Follow it to its cause, and mend " +
      "that, not the place where it shows. Look for the same mistake in sibling code. Keep the test, and say if " +
      "you could not reproduce the fault.",
    examples: ["fix the bug", "it crashes with an error", "returns the wrong result", "this regression is broken"],
  },
  {
    name: "mend-tests-without-weakening-them",
    description: "A failing or flaky test, or a red CI build.",
    instruction:
      "Decide from the requirement whether the code or the test is wrong, and say which. Do not skip a test, " +
      "loosen an assertion or raise a timeout to get a pass. For a flaky test, find the shared state, clock, " +
      "order or race, and wait on a condition instead of sleeping.",
    examples: ["fix the failing test", "make the tests pass", "the test is flaky in CI"],
  },
  {
    name: "migrate-schemas-forward",
    description: "Changing a database schema: tables, columns, indexes or migrations.",
    instruction:
      "Add a new migration, and never edit one that has been released. The old code must keep working while it " +
      "runs: add, backfill, switch, and drop only in a later release. Say what it locks and what data it can lose.",
    examples: ["add a column to the table", "write a database migration", "rename a column"],
  },
  {
    name: "refactor-without-changing-results",
    description: "Refactoring, renaming, moving or splitting code.",
    instruction:
      "Find every use first, in strings, settings and docs too. Keep results and public names as they are unless " +
      "the task says otherwise, and leave the tests' assertions alone. Report a bug that you notice; do not " +
      "mend it in the same change.",
    examples: ["refactor this module", "rename the function everywhere", "extract the duplicated code"],
  },
  {
    name: "measure-before-optimising",
    description: "Making slow code faster, or making it use less memory.",
    instruction:
      "Measure on a realistic input before you change anything, and find where the time goes. Change that one " +
      "thing, check that the results are the same, and report both figures with the command that gave them.",
    examples: ["speed up the slow query", "improve performance", "reduce latency and memory use"],
  },
];
