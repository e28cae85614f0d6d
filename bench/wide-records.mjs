// The parts of wide.mjs that read and write many records.
import { join } from "node:path";
import { expectEqual, range, repeat } from "./meter.mjs";
import { findsSome, hasRows, hasStatus, parsing, RECORDS_A_TASK, write } from "./wide-parts.mjs";

const STATUSES = ["backlog", "todo", "in_progress", "in_review", "done"];
const RECORDS_A_RUN = 16;

/** The same words for the same number. A few are in many texts, and most in few. */
function words(n, count) {
  const word = (place) => `w${Math.floor(5000 ** (((n * 31 + place) * 0.618_033_988_75) % 1)).toString(36)}x`;
  return range(count).map(word).join(" ");
}

function fill(size, make) {
  let next = 0;
  return repeat(size, 200, () => make(next++));
}

/** A log that real runs wrote, each from a plan of its own. */
function auditLog(size, tasksARun) {
  const plan = { summary: "Fill", tasks: range(tasksARun).map(parsing) };
  return {
    size,
    unit: `audit records, from ${tasksARun}-task runs`,
    prepare: ({ call }, records) =>
      repeat(Math.ceil(records / (tasksARun * RECORDS_A_TASK + RECORDS_A_RUN)), 8, async () => {
        const { id } = await call("plans create", { plan });
        hasStatus("completed")(await call("plans approve", { id, start: true }));
      }),
    async run({ folder, through, local, step, read }, records) {
      // An agent may list only one run's or plan's records.
      if (through !== "mcp") {
        await read("List the newest 100", "audit list", { limit: 100 }, findsSome);
        await read("List refusals, of which there are none", "audit list", { decision: "deny" }, hasRows(0));
      }
      const isSound = (report) => expectEqual("Sound and whole", report.ok && report.records >= records, true);
      await step("Verify", "audit verify", {}, isSound);
      if (!local) return;
      const file = join(folder, "log.jsonl");
      await step("Export", "audit export", { file }, isSound);
      await step("Verify the export", "system verify file", { file }, hasStatus("sound"));
    },
  };
}

const behaviorOf = (n) => ({ description: words(n, 10), instruction: words(n + 1, 20) });

const behaviors = {
  size: 10_000,
  unit: "behaviors",
  prepare: ({ call }, size) =>
    fill(size, (n) => call("behaviors create", { name: `behavior-${n}`, ...behaviorOf(n), approve: true })),
  async run({ folder, local, step, read }, size) {
    await read("Search", "behaviors search query", { query: words(0, 6), limit: 5 }, findsSome);
    await read("List 100", "behaviors list", { limit: 100 }, findsSome);
    await read("Show one", "behaviors show", { id: "behavior-0" });
    await read("Report on 100", "behaviors report", { limit: 100 });
    await step("Create one", "behaviors create name", { name: "new", ...behaviorOf(size), approve: true });
    const task = `turns=0 tool=none ${words(0, 6)}`;
    await read("An agent's turn, with the best of them", "runs start task", { task }, hasStatus("completed"));
    if (!local) return;
    const path = join(folder, "skills");
    const count = Math.ceil(size / 10);
    for (const n of range(count)) {
      const { description, instruction } = behaviorOf(size + n + 1);
      write(
        join(path, `skill-${n}/SKILL.md`),
        `---\nname: skill-${n}\ndescription: ${description}\n---\n${instruction}\n`,
      );
    }
    await step("Import a tenth as many", "behaviors import path", { path, approve: true }, ({ imported }) =>
      hasRows(count)(imported),
    );
  },
};

const items = {
  size: 10_000,
  unit: "work items",
  prepare: ({ call }, size) =>
    fill(size, (n) => call("items create", { title: `Fix ${words(n, 4)}`, status: STATUSES[n % STATUSES.length] })),
  async run({ read }) {
    await read("List 100", "items list", { limit: 100 }, findsSome);
    await read("Search", "items list", { text: words(0, 1), limit: 100 }, findsSome);
    await read("Board", "items board", {});
    await read("Create one", "items create title", { title: "Round the refunds" });
    await read("Comment on one", "items comment", { id: "SHOP-1", text: "Half a cent rounds up." });
  },
};

const memory = {
  size: 5000,
  unit: "memories",
  prepare: ({ call }, size) => fill(size, (n) => call("memory add", { text: `Fact ${n}: ${words(n, 12)}` })),
  async run({ step, read }) {
    await read("Search", "memory search query", { query: words(0, 6), limit: 5 }, findsSome);
    await read("List 100", "memory list", { limit: 100 }, findsSome);
    const { id } = await step("Add one", "memory add text", { text: "Refunds round half to even." });
    await step("Forget one", "memory forget", { id });
  },
};

const agents = {
  size: 500,
  unit: "agents",
  prepare: ({ call }, size) =>
    fill(size, (n) =>
      call("agents create", { name: `agent-${n}`, description: words(n, 10), prompt: words(n, 40), publish: true }),
    ),
  async run({ read }) {
    await read("List 50", "agents list", { limit: 50 }, findsSome);
    await read("Route a task", "agents route task", { task: words(0, 10) });
  },
};

const chat = {
  size: 1000,
  unit: "messages",
  async prepare({ call }, size) {
    const { id } = await call("chat open", { kind: "project" });
    // Each is answered.
    for (const n of range(Math.ceil(size / 2)))
      await call("chat send", { id, text: `/work-item create Fix ${words(n, 4)}` });
  },
  async run({ call, read }) {
    const [{ id }] = await call("chat list", {});
    await read("Read the last 50", "chat messages", { id, limit: 50 }, findsSome);
    await read("Send a command", "chat send text", { id, text: "/work-item create Round the refunds" });
    await read("Ask the model", "chat send text", { id, text: "/ask turns=0 tool=none" });
  },
};

const policy = {
  size: 500,
  unit: "policy rules",
  configure({ home }, size) {
    const deny = range(size).map((n) => `write_file(module${n}/**)`);
    write(join(home, "config.yaml"), JSON.stringify({ policy: { deny } }));
  },
  async run({ read }) {
    const call = { tool: "write_file", args: { path: "module0/a.js", content: "" } };
    await read("Explain a call", "policy explain tool", call, ({ decision }) => expectEqual("It", decision, "deny"));
  },
};

const texts = {
  size: 100_000,
  unit: "characters",
  async run({ step, read }, size) {
    const text = "Please round the refunds half to even, and keep the tests passing. ".repeat(size).slice(0, size);
    await read("Guardian assesses them", "guardian assess text", { text }, ({ safe }) =>
      expectEqual("Safe", safe, true),
    );
    // Its base64 must fit in one argument of a command line, which Linux limits to 128 KB.
    const file = { name: "notes.txt", base64: Buffer.from(text.slice(0, size * 0.9)).toString("base64") };
    const { id } = await step("Attach nine tenths of them", "attachments add", { ...file, project: "shop" });
    await read("Read the attachment", "attachments read", { id });
  },
};

/** `size` is the large input. */
export const recordParts = {
  audit: auditLog(1_000_000, 500),
  streams: auditLog(20_000, 1),
  behaviors,
  items,
  memory,
  agents,
  chat,
  policy,
  texts,
};
