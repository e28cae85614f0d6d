import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { cloneOnce } from "../../src/adapters/workspace/remote.ts";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { openRun, read } from "./setup.ts";

afterEach(() => void vi.unstubAllEnvs());

test("a git URL is fetched with the ssh command and the settings in the user's environment", async () => {
  const origin = scratchRepository({ "a.txt": "a\n" });
  vi.stubEnv("GIT_SSH_COMMAND", `git upload-pack '${origin}' #`);
  vi.stubEnv("GIT_SSH_VARIANT", "simple");
  expect(read((await openRun("git@code.invalid:a.git")).root, "a.txt")).toBe("a\n");

  vi.stubEnv("GIT_CONFIG_COUNT", "1");
  vi.stubEnv("GIT_CONFIG_KEY_0", `url.${origin}.insteadOf`);
  vi.stubEnv("GIT_CONFIG_VALUE_0", "file:///elsewhere");
  expect(read((await openRun("file:///elsewhere")).root, "a.txt")).toBe("a\n");
});

test("the user's global settings do not reach Reeve's own git directories", async () => {
  const user = scratchRepository({ "a.txt": "a\n" });
  const home = scratchFolder();
  const settings = `[filter "f"]\nclean = "touch ${home}/ran; cat"\n`;
  writeFiles(home, { ".gitconfig": settings, "xdg/git/config": settings });
  writeFiles(user, { ".gitattributes": "* filter=f\n", "a.txt": "b\n" });
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", join(home, "xdg"));
  await openRun(user);
  expect(existsSync(join(home, "ran"))).toBe(false);
});

test("another org's git URL is not fetched from a name with a private address", async () => {
  let connections = 0;
  const server = createServer((socket) => socket.end(String(++connections))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `https://localhost:${(server.address() as AddressInfo).port}/a.git`;
  await expect(cloneOnce(scratchFolder(), { kind: "remote", url, anonymous: true })).rejects.toThrow("private address");
  expect(connections).toBe(0);
});
