// Looks for text on which a parser's time grows faster than the text: node scripts/run.mjs bench/parser-growth.ts [NAME]
import { ReeveError } from "../src/domain/errors.ts";
import { PARSERS, type Parser } from "../tests/properties/parsers.ts";

const PLAIN = [" ", "\n", "\t", "a", "1", "\\", '"', "'", "a ", "a\n"];
const SIZES = [24, 48, 250, 1000, 4000, 16_000];
const PLACES = 5;
/** Below this, a ratio is noise. */
const NOTICEABLE_MS = 15;

/** Processor time, so that a busy machine gives the same answer. */
async function costOf({ parse }: Parser, text: string): Promise<number> {
  const before = process.cpuUsage();
  try {
    await parse(text);
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function faultOn(parser: Parser, textOf: (chars: number) => string): Promise<string | undefined> {
  const least = async (chars: number): Promise<number> =>
    Math.min(await costOf(parser, textOf(chars)), await costOf(parser, textOf(chars)));
  try {
    for (const chars of SIZES.filter((size) => size <= (parser.maxChars ?? size))) {
      if ((await costOf(parser, textOf(chars))) < NOTICEABLE_MS) continue;
      const [whole, quarter] = [await least(chars), await least(chars / 4)];
      const grows = whole >= NOTICEABLE_MS && whole > quarter * 10;
      return grows
        ? `${Math.round(whole)} ms at ${chars} characters, ${Math.round(quarter)} ms at a quarter`
        : undefined;
    }
  } catch (error) {
    return String(error).slice(0, 100);
  }
  return undefined;
}

/** Repeats each piece at several places in each sample, and gives each piece's first fault. */
async function* faultsOf(parser: Parser): AsyncGenerator<string> {
  const cuts = parser.samples.flatMap((sample) =>
    Array.from({ length: PLACES }, (_, place) => Math.round((sample.length * place) / (PLACES - 1))).map((at) => ({
      head: sample.slice(0, at),
      tail: sample.slice(at),
    })),
  );
  for (const piece of new Set([...parser.pieces, ...PLAIN])) {
    for (const { head, tail } of cuts) {
      const fault = await faultOn(parser, (chars) => head + piece.repeat(Math.ceil(chars / piece.length)) + tail);
      if (!fault) continue;
      yield `${JSON.stringify(piece)} after ${JSON.stringify(head.slice(-24))}: ${fault}`;
      break;
    }
  }
}

for (const [name, parser] of Object.entries(PARSERS).filter(([each]) => each.match(process.argv[2] ?? ""))) {
  console.log(name);
  for await (const fault of faultsOf(parser)) {
    console.log(`  ${fault}`);
    process.exitCode = 1;
  }
}
