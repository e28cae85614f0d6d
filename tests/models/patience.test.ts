import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { showProgress } from "../../src/surfaces/cli/progress.ts";
import type { Terminal } from "../../src/surfaces/cli/terminal.ts";
import { ask, served } from "./support.ts";

const THREE_MINUTES_MS = 180_000;

function fakeTime(...toFake: ("setTimeout" | "clearTimeout" | "setInterval" | "clearInterval" | "Date")[]) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

test("by default, a local model may take three minutes to its first token", async () => {
  const { model } = await served("compatible/m", async () => {
    await vi.advanceTimersByTimeAsync(THREE_MINUTES_MS + 1000);
    return { text: "At last" };
  });
  fakeTime("setTimeout", "clearTimeout");
  expect((await ask(model)).parts).toEqual([{ type: "text", text: "At last" }]);
});

test("a log that is no terminal shows what is being waited for, twice a minute", () => {
  fakeTime("setInterval", "clearInterval", "Date");
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const progress = showProgress({ json: false } as Terminal, {});
  progress.take({ seq: 1, at: Date.now(), event: { type: "model:request", thread: "t1", model: "ollama/slow" } });
  vi.advanceTimersByTime(THREE_MINUTES_MS);
  progress.rest();
  expect(stripVTControlCharacters(write.mock.calls.join("")).match(/waiting for ollama\/slow \d/g)).toHaveLength(6);
});
