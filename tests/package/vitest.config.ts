import { defineConfig } from "vitest/config";

// Where npm cannot download SQLite's binary it compiles it, and from a git URL it does so twice.
export default defineConfig({
  test: { include: ["tests/package/*.check.ts"], testTimeout: 30 * 60_000, reporters: ["verbose"] },
});
