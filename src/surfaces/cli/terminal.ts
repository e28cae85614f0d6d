import picocolors from "picocolors";
import { revealHidden } from "../../domain/text.ts";

export const colour = picocolors.createColors(
  !process.env.NO_COLOR &&
    (Boolean(process.env.FORCE_COLOR) || (process.stdout.isTTY === true && process.env.TERM !== "dumb")),
);

/** All text from a user, a model or a tool goes through here, so that none of it can drive the terminal. */
export const safe = revealHidden;

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** Results go to standard output, and progress to standard error. */
export interface Terminal {
  json: boolean;
  /** Whether a person is there to ask. */
  interactive: boolean;
  /** The command's result: the value with --json, else its rendering. */
  result(value: unknown, render: () => string): void;
  /** Something for a person to read on the way. With --json it is left out. */
  show(text: string): void;
  warn(text: string): void;
  /** Undefined if the person leaves with Ctrl-C or Ctrl-D. */
  ask(question: string): Promise<string | undefined>;
  /** Each choice is picked by its first letter. Enter alone picks none, so a stray key approves nothing. */
  choose<Choice extends string>(question: string, choices: readonly Choice[]): Promise<Choice | undefined>;
}

export function openTerminal(json: boolean): Terminal {
  const print = (text: string): void => void process.stdout.write(`${text}\n`);

  async function ask(question: string): Promise<string | undefined> {
    const { createInterface } = await import("node:readline");
    const reader = createInterface({ input: process.stdin, output: process.stdout });
    try {
      return await new Promise((resolve) => {
        const leave = (): void => {
          print("");
          resolve(undefined);
        };
        reader.once("close", leave).question(`${question} `, (answer) => {
          reader.off("close", leave);
          resolve(answer.trim());
        });
      });
    } finally {
      reader.close();
    }
  }

  return {
    json,
    interactive: !json && process.stdin.isTTY === true && process.stdout.isTTY === true,
    result(value, render) {
      // JSON escapes the C0 controls, but not these.
      const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
      print(json ? JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u202a-\u202e]/g, escaped) : render());
    },
    show(text) {
      if (!json) print(text);
    },
    warn: (text) => void process.stderr.write(`${colour.yellow("!")} ${safe(text)}\n`),
    ask,
    async choose(question, choices) {
      const menu = choices.map((choice) => `[${colour.bold(choice.charAt(0))}]${choice.slice(1)}`).join("  ");
      for (;;) {
        const answer = (await ask(`${colour.cyan("?")} ${colour.bold(question)}  ${menu} ›`))?.toLowerCase();
        const chosen = choices.find((choice) => answer && choice.startsWith(answer));
        if (chosen || answer === undefined) return chosen;
      }
    },
  };
}
