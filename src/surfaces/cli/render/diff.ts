import { plural } from "../../../domain/text.ts";
import type { ChangedFile, CheckView, DiffView } from "../../../domain/views.ts";
import { colour, indent, safe } from "../terminal.ts";

function colourLine(line: string): string {
  if (/^(diff |index |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev)|(new|deleted) file|(old|new) mode)/.test(line))
    return colour.bold(line);
  if (line.startsWith("@@")) return colour.cyan(line);
  if (line.startsWith("+")) return colour.green(line);
  return line.startsWith("-") ? colour.red(line) : line;
}

function renderPatch(patch: string): string {
  return safe(patch).trimEnd().split("\n").map(colourLine).join("\n");
}

export function renderFiles(files: readonly ChangedFile[]): string {
  const line = ({ path, change, added, removed, granted, affectsChecks }: ChangedFile): string => {
    const notes = [
      !granted && "outside the grant",
      affectsChecks && `changes ${affectsChecks === "runner settings" ? "" : "an existing "}${affectsChecks}`,
    ].filter(Boolean);
    const size = `${colour.green(`+${added}`)} ${colour.red(`-${removed}`)}`;
    return `${change.charAt(0).toUpperCase()} ${safe(path)}  ${size}  ${colour.yellow(notes.join("; "))}`.trimEnd();
  };
  return files.map(line).join("\n");
}

export function renderChecks(checks: readonly CheckView[]): string {
  const marks = { passed: colour.green("✓"), failed: colour.red("✗"), pending: colour.dim("·") };
  const line = ({ command, status, attempts, failedBefore }: CheckView): string => {
    const notes = [
      status === "pending" && "not run",
      attempts > 1 && `attempt ${attempts}`,
      failedBefore && "failed before the run",
    ];
    return `${marks[status]} ${safe(command)}  ${colour.dim(notes.filter(Boolean).join("; "))}`.trimEnd();
  };
  return checks.map(line).join("\n");
}

export function renderDiff({ files, diff, outsideDiff, checks }: DiffView): string {
  if (files.length === 0) return "No changes.";
  return [
    diff && renderPatch(diff),
    outsideDiff &&
      `${colour.yellow(colour.bold("Outside the grant, and applied only if you say so:"))}\n${renderPatch(outsideDiff)}`,
    `${colour.bold(`${plural(files.length, "file")} changed`)}\n${indent(renderFiles(files))}`,
    `${colour.bold("Checks")}\n${indent(renderChecks(checks) || colour.yellow("None, so this is unverified."))}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
