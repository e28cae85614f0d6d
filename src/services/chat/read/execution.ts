import { type ChatRequest, Unclear } from "../requests.ts";
import { firstOf, ITEM_ID, idIn, match, need, type Surroundings, splitProject, unquoted } from "./words.ts";

const CONTROLS = {
  cancel: "cancel|stop|abort|kill|halt",
  pause: "pause",
  resume: "resume|continue|unpause",
  retry: "retry|re-?run|restart",
};
const AGENT =
  /(?:^|\s)@([\p{L}\p{N}_-]+)(?=$|[\s,:])|,?\s(?:with|using|by) (?:the ([\p{L}\p{N}_-]+) agent|agent ([\p{L}\p{N}_-]+))/iu;
const THE_PLAN = String.raw`(?:plan_\w+|(?:the|this|that|my|our) (?:\w+ )?plan)\b`;

const PLAN_LEAD =
  /^(?:(?:draft|make|write|create|prepare|propose|sketch|outline|draw up|come up with|put together|give me)(?: up| out)? (?:an? |the )?(?:[\w-]+ )?plan(?: (?:for|to|on|of))?|plan(?: out)?(?: (?:for|to|how to))?)\b[\s:]*/i;
const START_LEAD =
  /^(?:(?:start|kick off|launch|begin) (?:an? |the )?(?:run|execution|work(?:ing)?)(?: (?:for|to|on|of))?|execute:)[\s:]+/i;

export function readControl(text: string, { focus }: Surroundings): ChatRequest | undefined {
  const [word] =
    match(text, String.raw`^([\w-]+) (?:(?:the )?(?:run )?run_\w+|(?:the|this|that) (?:\w+ )?run)\.?$`) ?? [];
  const verb = word === undefined ? undefined : firstOf(word, CONTROLS);
  return verb && { op: "run.control", verb, id: need(idIn(text, "run") ?? focus.run, "Which run? Give its id.") };
}

function readSubject(op: "plan.draft" | "run.start", text: string, around: Surroundings): ChatRequest {
  const agent = AGENT.exec(text)?.slice(1).find(Boolean)?.toLowerCase();
  const { project, rest } = splitProject(text.replace(AGENT, "").trim(), around);
  const [only] =
    match(rest, `^(?:(?:execute|run|start|do|implement|work on) )?(?:(?:work )?item )?(${ITEM_ID.source})[.!?]?$`) ??
    [];
  if (only) return { op, item: only, agent };
  if (
    rest === "" ||
    match(
      rest,
      `^(?:(?:execute|run|start|do) )?(?:it|this|that|(?:the|this|that) (?:item|task|ticket))(?: now)?[.!?]?$`,
    )
  )
    return { op, item: need(around.focus.work_item, "What is the task? Describe it, or give an item's id."), agent };
  return { op, task: rest, item: around.items.length === 1 ? around.items[0] : undefined, agent, project };
}

const planIn = (text: string, { focus }: Surroundings): string =>
  need(idIn(text, "plan") ?? focus.plan, "Which plan? Give its id.");

export function readPlanning(text: string, around: Surroundings, hasPreset: boolean): ChatRequest {
  if (match(text, String.raw`^(?:discard|drop|scrap|delete|reject) (?:plan )?${THE_PLAN}\.?$`))
    return { op: "plan.discard", id: planIn(text, around) };
  const [subject, feedback] =
    match(text, String.raw`^(?:revise|update|change|amend|rework) (?:plan )?(${THE_PLAN})[\s:,]*(.*)$`) ?? [];
  if (subject)
    return {
      op: "plan.revise",
      id: planIn(subject, around),
      feedback: need(unquoted(feedback ?? ""), "What should change in the plan?"),
    };
  return readSubject("plan.draft", hasPreset ? text : text.replace(PLAN_LEAD, ""), around);
}

export function readStart(text: string, around: Surroundings, hasPreset: boolean): ChatRequest {
  const control = readControl(text, around);
  if (control) return control;
  if (idIn(text, "run") && text.split(/\s+/).length <= 3)
    throw new Unclear("Should that run be paused, resumed, retried or cancelled?");
  const meansLatest =
    around.latest === "plan" &&
    match(text, `^(?:(?:execute|run|start|do|approve|ship) (?:it|this|that)(?: now)?|go(?: ahead)?|approved?)?[.!]?$`);
  const namesPlan = idIn(text, "plan") ?? match(text, String.raw`^(?:[\w,]+ ){0,5}${THE_PLAN}(?: now)?[.!?]?$`);
  if (meansLatest || namesPlan) return { op: "plan.start", id: planIn(text, around) };
  return readSubject("run.start", hasPreset ? text : text.replace(START_LEAD, ""), around);
}
