import { Command, CommanderError, Option } from "commander";
import type { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Action } from "../../services/actions/action.ts";
import { actions } from "../../services/catalogue.ts";
import { EXIT, EXIT_OF_ERROR } from "./exit.ts";
import { addInputs } from "./flags.ts";
import { mainJob, mainJobInputs, startHere } from "./main-job.ts";
import { mcpInputs, serveMcp } from "./mcp.ts";
import { serve, serveInputs } from "./serve.ts";
import { type Host, withSession } from "./session.ts";
import { colour, openTerminal, safe } from "./terminal.ts";
import { work, workerInputs } from "./worker.ts";

const GROUPS: Record<string, string> = {
  plans: "Review, revise and approve plans",
  runs: "Follow and control runs, and apply their changes",
  inbox: "Decide what waits for a person",
  items: "Keep a backlog of work items",
  projects: "Group work by repository",
  agents: "Keep the registry of agents",
  behaviors: "Keep the team's know-how",
  memory: "Search, review and forget what runs have kept",
  tools: "List, classify and confirm tools",
  policy: "Explain and try standing rules",
  account: "Who you are, and your sessions",
  orgs: "Create and list orgs",
  members: "People, roles and shared projects",
  invites: "Invite people",
  tokens: "Make and revoke API tokens",
  chat: "Talk to Reeve",
  attachments: "Files and images on items and conversations",
  schedules: "Start work at set times",
  triggers: "Start work from a signed webhook",
  webhooks: "Tell other systems, or Slack, what happens",
  github: "Import issues from GitHub",
  usage: "What runs have cost",
  setup: "Connect a model, or load the tour's sample data",
  guardian: "Screen a text",
  audit: "List, verify and export the signed log",
};

type Handler = (input: Record<string, unknown>) => Promise<number>;

/** Only the groups that `args` name get their verbs: adding them all takes a tenth of a short command's time. */
function buildProgram(host: Host, args: readonly string[], finish: (code: number) => void): Command {
  const program = new Command("reeve")
    .description("Plans without writing, asks, works in a copy, checks, and applies what you approve.")
    .version(manifest.version)
    .option("--json", "Print one JSON value, and never ask")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", "\nExit codes: 0 done, 1 failed, 2 bad usage or input, 3 waiting for a person, 4 denied.");

  const add = (
    command: Command,
    shape: z.ZodObject["shape"],
    positional: readonly string[] | undefined,
    handle: Handler,
  ): void => {
    const input = addInputs(command, shape, positional);
    command.action(async () => finish(await handle(input())));
  };
  const addAction = (
    parent: Command,
    name: string,
    group: string,
    verb: string,
    { summary, input, positional }: Action,
  ): void =>
    add(parent.command(name).description(summary), input.shape, positional, async (given) =>
      (await import("./present.ts")).present(host, group, verb, given),
    );

  const run = program.command("run").description("Plan, ask, execute, show the diff, ask, apply");
  add(run, mainJobInputs.shape, ["task"], (input) => withSession(host, {}, (session) => mainJob(session, input)));
  if (actions.plans?.create) addAction(program, "plan", "plans", "create", actions.plans.create);

  for (const [group, verbs] of Object.entries(actions)) {
    const summary = GROUPS[group];
    const parent =
      summary === undefined
        ? program
        : program
            .command(group)
            .description(summary)
            .addOption(new Option("--json").hideHelp())
            .enablePositionalOptions();
    if (parent !== program && !args.includes(group)) continue;
    for (const [verb, declared] of Object.entries(verbs)) addAction(parent, verb, group, verb, declared);
  }

  add(
    program.command("serve").description("Serve the API, the MCP endpoint, the console and a worker, on loopback"),
    serveInputs.shape,
    [],
    (input) => serve(host, input),
  );
  add(program.command("worker").description("Drive queued and interrupted runs"), workerInputs.shape, [], (input) =>
    work(host, input),
  );
  add(
    program.command("mcp").description("Serve Reeve's tools to an agent, over standard input and output"),
    mcpInputs.shape,
    [],
    (input) => serveMcp(host, input),
  );

  const tour = async (): Promise<number> => (await import("./tour/tour.ts")).takeTour(host);
  add(
    program.command("tour").description("See Reeve at work on a scratch repository, with a scripted model and no key"),
    {},
    [],
    tour,
  );
  // `npm start`, and the process that the tour kills.
  add(program.command("start", { hidden: true }), mainJobInputs.shape, ["task"], async (input) => {
    return (
      (await withSession(host, { workspace: process.env.INIT_CWD }, (session) => startHere(session, input))) ?? tour()
    );
  });
  program
    .command("tour-worker <folder> <plan>", { hidden: true })
    .option("--json")
    .action(async (folder: string, plan: string) =>
      (await import("./tour/tour.ts")).workUntilKilled(host, folder, plan),
    );
  return program;
}

function asReeveError(error: unknown): ReeveError {
  if (error instanceof ReeveError) return error;
  if (error instanceof CommanderError) {
    const message =
      error.code === "commander.help" ? "Name one of the commands above." : error.message.replace(/^error: /, "");
    return new ReeveError("invalid", message);
  }
  if (process.env.REEVE_DEBUG) console.error(error);
  return new ReeveError("failed", `${messageOf(error)} (set REEVE_DEBUG=1 to see where)`);
}

/** Runs one command line, and returns its exit code. */
export async function runCli(args: readonly string[], openers: Omit<Host, "terminal">): Promise<number> {
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const terminal = openTerminal(flags.includes("--json"));
  // A reader such as `head` may leave early. That ends the output, not the work.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  let code: number = EXIT.done;
  try {
    const program = buildProgram({ ...openers, terminal }, args, (result) => (code = result));
    await program.parseAsync([...args], { from: "user" });
    return code;
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return EXIT.done;
    const { code: kind, message, runId } = asReeveError(thrown);
    process.stderr.write(`${colour.red("reeve:")} ${safe(message)}\n`);
    if (terminal.json) terminal.result({ error: { code: kind, message, runId } }, () => "");
    return EXIT_OF_ERROR[kind];
  }
}
