import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../../domain/errors.ts";
import type { SandboxStatus } from "../../domain/ports/sandbox.ts";
import type { Environment } from "./environment.ts";
import { findProgram, statOf } from "./host.ts";

/** With the command's parent as process 1, bubblewrap ends only after the kernel has ended all the others. */
export const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"];

const PROBE_TIMEOUT_MS = 20_000;

export type Probe =
  { available: true; bwrap: string; canOverlay: boolean } | Extract<SandboxStatus, { available: false }>;

/** Starts a real sandbox, since an installed bubblewrap is often not allowed to. */
export async function probe(env: Environment): Promise<Probe> {
  if (process.platform !== "linux") {
    return {
      available: false,
      reason: `The sandbox needs Linux, and this is ${process.platform}.`,
      fix: "Run Reeve on Linux (a virtual machine or WSL 2 will do), or approve plans with --unsandboxed.",
    };
  }
  const bwrap = findProgram("bwrap", env.PATH);
  if (!bwrap) return { available: false, reason: "bubblewrap is not installed.", fix: installLine(env) };

  const failureOf = async (extra: string[]): Promise<string | undefined> => {
    const mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", ...extra];
    const options = { env: {}, cwd: "/", timeout: PROBE_TIMEOUT_MS };
    try {
      await promisify(execFile)(bwrap, [...ISOLATION, ...mounts, "/bin/sh", "-c", ":"], options);
      return undefined;
    } catch (error) {
      return (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    }
  };
  // Overlays need bubblewrap 0.11 and Linux 5.11.
  const canOverlay = (await failureOf(["--overlay-src", "/usr/bin", "--tmp-overlay", "/tmp"])) === undefined;
  const failure = canOverlay ? undefined : await failureOf([]);
  if (failure === undefined) return { available: true, bwrap, canOverlay };
  return { available: false, reason: `bubblewrap cannot start a sandbox here (${failure}).`, fix: permissionLine() };
}

function installLine(env: Environment): string {
  if (findProgram("dnf", env.PATH)) return "sudo dnf install bubblewrap";
  if (findProgram("pacman", env.PATH)) return "sudo pacman -S bubblewrap";
  if (findProgram("zypper", env.PATH)) return "sudo zypper install bubblewrap";
  if (findProgram("apk", env.PATH)) return "sudo apk add bubblewrap bash";
  return "sudo apt-get install bubblewrap";
}

function permissionLine(): string {
  if (statOf("/.dockerenv") || statOf("/run/.containerenv")) {
    const options = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
    return `Start the container with ${options.join(" ")}`;
  }
  if (statOf("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")) {
    return "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0";
  }
  const debianSwitch = statOf("/proc/sys/kernel/unprivileged_userns_clone")
    ? " kernel.unprivileged_userns_clone=1"
    : "";
  return `sudo sysctl -w user.max_user_namespaces=15000${debianSwitch}`;
}
