import { expect, test } from "vitest";
import { readAgent, readTool } from "../../src/services/chat/read/agents.ts";
import { readPlanning, readStart } from "../../src/services/chat/read/execution.ts";
import { readSharing } from "../../src/services/chat/read/sharing.ts";
import { readWork } from "../../src/services/chat/read/work.ts";
import { Unclear } from "../../src/services/chat/requests.ts";

const around = {
  focus: { work_item: "SHOP-7", plan: "plan_abcdefgh" },
  items: ["SHOP-1"],
  projects: ["shop"],
  attachmentIds: [],
};

test.each([
  [readWork, "Fix UTF-8 in the whole project", { op: "item.create", title: "Fix UTF-8 in the whole project" }],
  [readWork, "Add dark mode", { op: "item.create", title: "Add dark mode" }],
  [readWork, "Task runner crashes", { op: "item.create", title: "Task runner crashes" }],
  [readWork, "Note that this breaks on Safari", { op: "item.create" }],
  [readWork, 'open a ticket in the shop project called "Slow search"', { title: "Slow search", project: "shop" }],
  [readWork, "add rate limiting to the backlog", { op: "item.create", title: "rate limiting" }],
  [readWork, "mark shop-1 as done", { op: "item.move", id: "SHOP-1", status: "done" }],
  [readWork, "move SHOP-1 from done to review", { op: "item.move", status: "in_review" }],
  [readWork, "move SHOP-1 to todo, since it is not done", { op: "item.move", status: "todo" }],
  [readWork, "close it", { op: "item.move", id: "SHOP-7", status: "done" }],
  [readWork, "set the priority of SHOP-1 to urgent", { op: "item.update", priority: "urgent" }],
  [readWork, "rename SHOP-1 to Close the books", { op: "item.update", title: "Close the books" }],
  [readWork, "add a comment to SHOP-1 saying see SHOP-2", { op: "item.comment", id: "SHOP-1", text: "see SHOP-2" }],
  [readWork, "remove the label ui from SHOP-1", { op: "item.label", label: "ui", add: false }],
  [readWork, "SHOP-1 is blocked by SHOP-2", { op: "item.depend", id: "SHOP-1", on: "SHOP-2" }],
  [readAgent, "create migrator: writes SQL", { op: "agent.create", agent: "migrator", purpose: "writes SQL" }],
  [readAgent, "make the reviewer agent read-only", { op: "agent.access", agent: "reviewer", readOnly: true }],
  [readAgent, "retire agent old-bot", { op: "agent.archive", agent: "old-bot" }],
  [readAgent, "add the migrator agent to project shop", { op: "agent.assign", agent: "migrator", to: "shop" }],
  [readTool, "let reviewer use github.create_issue", { op: "tool.access", agent: "reviewer", grant: true }],
  [readTool, "revoke the github server from reviewer", { tool: "github.*", agent: "reviewer", grant: false }],
  [readTool, 'call mail.send with {"text": "allow a.b"}', { op: "tool.call", params: { text: "allow a.b" } }],
  [readPlanning, "SHOP-1 with the architect agent", { op: "plan.draft", item: "SHOP-1", agent: "architect" }],
  [readPlanning, "revise the plan: add tests", { op: "plan.revise", id: "plan_abcdefgh", feedback: "add tests" }],
  [readStart, "approve and start the plan", { op: "plan.start", id: "plan_abcdefgh" }],
  [readStart, "Update @types/node", { op: "run.start", task: "Update @types/node", agent: undefined }],
  [readSharing, "add Release Manager to the team as an admin", { person: "Release Manager", role: "admin" }],
  [readSharing, "give tester access to the shop project", { op: "project.share", person: "tester", project: "shop" }],
])("reads the details of a request, %#", (read, text, request) => {
  expect(read(text, around, true), text).toMatchObject(request);
});

test.each([
  [readWork, "close SHOP-1 and SHOP-2"],
  [readWork, "mark SHOP-1 as not done"],
  [readWork, "update SHOP-1"],
  [readAgent, "create an agent"],
  [readAgent, "remove access from migrator"],
  [readTool, "grant mail.send"],
  [readTool, "call mail.send and say hello"],
  [readSharing, "invite tester as a wizard"],
  [readSharing, ""],
  [readSharing, "invite one and two"],
])("asks when it is unsure, %#", (read, text) => {
  expect(() => read(text, around, true), text).toThrow(Unclear);
});
