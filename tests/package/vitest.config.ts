import { defineConfig } from "vitest/config";

// Where npm cannot download SQLite's binary it compiles it, and from a git URL it does so twice.
const timeouts = { testTimeout: 30 * 60_000, hookTimeout: 5 * 60_000 };

export default defineConfig({ test: { include: ["tests/package/*.check.ts"], reporters: ["verbose"], ...timeouts } });
