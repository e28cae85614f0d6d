/** Lines that scroll by, above a few that are redrawn in place. Without a terminal, those are printed only after a long silence. */
export interface LiveArea {
  log(line: string): void;
  /** Clears the redrawn lines until the next `log` or `wake`. */
  rest(): void;
  wake(): void;
}

const FRAME_MS = 80;
const MAX_LINES = 8;
const SILENT_FRAMES = 30_000 / FRAME_MS;

export function liveArea(status: (frame: number) => string[]): LiveArea {
  const out = process.stderr;
  const animated = out.isTTY && process.env.TERM !== "dumb";
  let pending = "";
  let drawn = 0;
  let frame = 0;
  let timer: NodeJS.Timeout | undefined;

  function draw(lines: readonly string[]): void {
    const clear = drawn > 0 ? `\x1b[${drawn}A\r\x1b[J` : "";
    const shown = lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 2), "  …", ...lines.slice(-1)] : lines;
    // Wrapping is off for these lines, so that each takes one row and can be erased by count.
    const area = shown.length > 0 ? `\x1b[?7l${shown.join("\n")}\n\x1b[?7h` : "";
    if (clear || pending || area) out.write(clear + pending + area);
    pending = "";
    drawn = shown.length;
  }

  function tick(): void {
    if (animated) {
      draw(status(frame++));
      return;
    }
    frame = pending ? 0 : frame + 1;
    if (frame >= SILENT_FRAMES) {
      pending = `${status(0).slice(0, MAX_LINES).join("\n")}\n`;
      frame = 0;
    }
    draw([]);
  }

  function wake(): void {
    timer ??= setInterval(tick, FRAME_MS);
  }

  return {
    wake,
    log(line) {
      pending += `${line}\n`;
      wake();
    },
    rest() {
      clearInterval(timer);
      timer = undefined;
      draw([]);
    },
  };
}
