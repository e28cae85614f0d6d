import { type BacklogExport, type BacklogFormat, formatFor, saveBacklog } from "../../domain/backlog.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { DocumentFiles } from "../../domain/ports/files.ts";
import type { Action } from "../../services/actions/action.ts";
import { readLocalFile } from "../../services/attachments-content.ts";

type Input = Record<string, unknown>;

export interface OwnFiles extends DocumentFiles {
  /** Undefined if there is no such file. */
  readText(path: string): Promise<string | undefined>;
}

interface Call {
  name: string;
  action: Action;
  input: Input;
  send(input: Input): Promise<unknown>;
}

/** Does on this machine what the action would do with `file`. The call's input no longer holds it. */
type FileStep = (call: Call, file: string, files: OwnFiles) => Promise<unknown>;

const sendPlan: FileStep = ({ input, send }, file, files) => {
  if (input.plan !== undefined) throw new ReeveError("invalid", "Give a plan or a file, not both.");
  return files.readDocument(file, (plan) => send({ ...input, plan }));
};

const sendText: FileStep = async ({ input, send }, file, files) => {
  if (input.text !== undefined) throw new ReeveError("invalid", "Give a text or a file, not both.");
  const text = await files.readText(file);
  if (text === undefined) throw new ReeveError("invalid", `${file} cannot be read: there is no such file.`);
  return send({ ...input, text });
};

const FILE_STEPS: Record<string, FileStep> = {
  "plans.create": sendPlan,
  "plans.revise": sendPlan,
  "policy.check": sendText,
  "policy.test": sendText,
  "policy.set": sendText,
  async "attachments.add"({ input, send }, file) {
    if (input.base64 !== undefined) throw new ReeveError("invalid", "Give the content or a file, not both.");
    const { name, content } = await readLocalFile(process.cwd(), file);
    return send({ ...input, name: input.name ?? name, base64: content.toString("base64") });
  },
  async "items.import"({ input: { encoding, ...input }, send }, file, files) {
    if (input.text !== undefined) throw new ReeveError("invalid", "Give a text or a file, not both.");
    return send({ ...input, text: await files.readPlain(file, encoding === undefined ? undefined : String(encoding)) });
  },
  async "items.export"({ input, send }, file, files) {
    const format = formatFor(input.format as BacklogFormat | undefined, file);
    return saveBacklog(files, file, (await send({ ...input, format })) as BacklogExport);
  },
  async "runs.receipt"({ input, send }, file, files) {
    const receipt = await send(input);
    await files.create(file, Buffer.from(`${JSON.stringify(receipt, null, 2)}\n`));
    return receipt;
  },
};

const ADVICE: Record<string, string> = {
  "runs.apply": "Apply it to a branch, or take the changes from `reeve runs diff ID`.",
  "audit.export": "Leave out --file, and redirect the output.",
};

/** Only the server's owner may use these in full, but they take no path. */
const NAMES_NO_FILE = [
  "runs.clean",
  "orgs.create",
  "account.link",
  "system.doctor",
  "system.settings",
  "setup.connect",
  "setup.tour",
];

/** An absolute path or a git URL means the same on any machine. */
const FULL_LOCATION = /^([/\\]|[^/\\]+:)/;

function refusal(name: string, what: string): ReeveError {
  const advice = ADVICE[name] ?? "Run it on the server's machine, without REEVE_URL.";
  return new ReeveError("invalid", `With REEVE_URL set, ${what} would use the server's files, not yours. ${advice}`);
}

/** Sends a call so that a path which the person meant on this machine is never taken as one on the server's. */
export async function withOwnFiles(call: Call, files: OwnFiles | undefined): Promise<unknown> {
  const { name, action, input, send } = call;
  if (action.local === true && !NAMES_NO_FILE.includes(name)) throw refusal(name, "this command");
  if (input.output === "patch") throw refusal("runs.apply", "a patch");

  const step = files && FILE_STEPS[name];
  for (const key of Array.isArray(action.local) ? action.local : []) {
    const path = input[key];
    if (path === undefined || NAMES_NO_FILE.includes(name) || (key === "file" && step)) continue;
    if (key !== "source" && key !== "folder") throw refusal(name, `--${key}`);
    if (!FULL_LOCATION.test(String(path)))
      throw new ReeveError(
        "invalid",
        `With REEVE_URL set, --${key} is a place that the server reaches: name it in full.`,
      );
  }
  const { file, ...rest } = input;
  return files && step && file !== undefined ? step({ ...call, input: rest }, String(file), files) : send(input);
}
