import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { hasSandbox } from "../support/programs.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { setUp, viewOf } from "./harness.ts";

describe.runIf(hasSandbox)("what a command sees", () => {
  it("has a read-only host, a private /tmp and home, and no capabilities", async () => {
    const HOME = scratchFolder();
    const { output } = setUp({ env: { HOME } });
    expect(await output("test -w /usr || echo read-only; grep -c '^Cap.*[1-9a-f][0-9a-f]*$' /proc/self/status")).toBe(
      "read-only\n0\n",
    );
    expect(await output("mkdir ~/.cache && touch ~/.cache/a /tmp/a && echo wrote")).toBe("wrote\n");
    expect(await output("test -e /tmp/a -o -e ~/.cache || echo forgot")).toBe("forgot\n");
    expect(readdirSync(HOME)).toEqual([]);
  });

  it("has the toolchains in a home folder and nothing else of it", async () => {
    const secrets = [".ssh/id_rsa", ".npmrc", ".bashrc", ".new-agent/token", ".cargo/credentials.toml"];
    const HOME = scratchFolder({
      ...Object.fromEntries(secrets.map((path) => [path, "made-up"])),
      ".cargo/config.toml": 'token = "made-up"',
      ".local/share/keyrings/login": "made-up",
      ".nvm/private/note": "made-up",
      ".nvm/alias/default": "20\n",
      ".cargo/bin/one": "#!/bin/sh\necho one",
      "apps/two/bin/two": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/text"',
      "apps/two/lib/text": "two\n",
      "apps/two/token": "made-up",
    });
    for (const program of [".cargo/bin/one", "apps/two/bin/two"]) chmodSync(join(HOME, program), 0o755);
    mkdirSync(join(HOME, ".local/bin"));
    symlinkSync(join(HOME, "apps/two/bin/two"), join(HOME, ".local/bin/two"));
    const PATH = `${HOME}:${HOME}/.cargo/bin:${HOME}/.local/bin:${process.env.PATH}`;
    const { output } = setUp({ env: { HOME, PATH }, hide: ["~/.nvm/private"] });
    expect(await output("one; two; cat ~/.nvm/alias/default; grep -rl made-up ~")).toBe("one\ntwo\n20\n");
  });

  it("has no other disks or shares, and of a hidden folder only what the user shows", async () => {
    const data = scratchFolder({ "sets/a": "shown\n", "backups/b": "made-up" });
    const { output } = setUp({ show: [join(data, "sets")] });
    expect(await output(`cat ${data}/*/*`)).toBe("shown\n");
    expect(await output("stat -f -c %T /mnt /media /srv 2>/dev/null | sort -u")).toBe("tmpfs\n");
  });

  it("runs a toolchain that PATH reaches through a link in /tmp", async () => {
    const tools = scratchFolder({ "v1/bin/three": "#!/bin/sh\necho three" });
    chmodSync(join(tools, "v1/bin/three"), 0o755);
    symlinkSync("v1", join(tools, "current"));
    const { output } = setUp({ env: { PATH: `${tools}/current/bin:${process.env.PATH}` } });
    expect(await output("three")).toBe("three\n");
  });

  it("has no host socket from /tmp", async () => {
    const path = join(scratchFolder(), "socket");
    const server = createServer().listen(path);
    await once(server, "listening");
    onTestFinished(() => void server.close());
    expect(await setUp().output(`test -e ${path} || echo absent`)).toBe("absent\n");
  });

  it("shows a copy from Reeve's data at the user's path, and none of the rest", async () => {
    const home = scratchFolder({ "reeve.db": "made-up", "copy/a.txt": "copy\n", "copy/.git/HEAD": "" });
    const { output, folder } = setUp({ home });
    writeFiles(folder, { "a.txt": "original\n" });
    const mounts = [
      { from: join(home, "copy"), at: folder, access: "write" },
      { from: join(home, "copy/.git"), at: join(folder, ".git"), access: "read" },
    ] as const;
    const line = `cat a.txt; echo new > a.txt; test -w .git/HEAD -o -e ${home}/reeve.db || echo closed`;
    expect(await output(line, { view: { mounts: [...mounts], masked: [], cwd: folder } })).toBe("copy\nclosed\n");
    expect(readFileSync(join(home, "copy/a.txt"), "utf8")).toBe("new\n");
    expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("original\n");
  });

  it("hides Reeve's data and credentials that lie inside the workspace", async () => {
    const HOME = scratchFolder({ "data/reeve.db": "made-up", ".ssh/key": "made-up", "a.txt": "made-up" });
    const { output } = setUp({ home: join(HOME, "data"), env: { HOME } });
    expect(await output("grep -rl made-up .", { view: viewOf(HOME, "read") })).toBe("./a.txt\n");
  });

  it("masks files, through links too, and creates none", async () => {
    const { output, folder } = setUp();
    writeFiles(folder, { ".env": "made-up", values: "made-up" });
    symlinkSync("values", join(folder, ".env.local"));
    const masked = [".env", ".env.local", "gone.pem"].map((name) => join(folder, name));
    expect(await output("cat .env .env.local", { view: { ...viewOf(folder), masked } })).toBe("");
    expect(readdirSync(folder).sort()).toEqual([".env", ".env.local", "values"]);
  });

  it("never keeps a write to a scratch mount or a package cache", async () => {
    const HOME = scratchFolder({ ".cargo/registry/crate": "cached\n" });
    const { output, folder } = setUp({ env: { HOME } });
    const line = "cat ~/.cargo/registry/crate; touch new ~/.cargo/registry/new 2>/dev/null";
    expect(await output(line, { view: viewOf(folder, "scratch") })).toBe("cached\n");
    expect([...readdirSync(folder), ...readdirSync(join(HOME, ".cargo/registry"))]).toEqual(["crate"]);
  });

  it("makes a scratch mount read-only on a bubblewrap with no overlays", async () => {
    const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
    const bin = scratchFolder({ bwrap: `#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1;; esac\nexec ${real} "$@"` });
    chmodSync(join(bin, "bwrap"), 0o755);
    const { output, folder } = setUp({ env: { PATH: `${bin}:${process.env.PATH}` } });
    expect(await output("touch new", { view: viewOf(folder, "scratch") })).toContain("Read-only file system");
  });
});
