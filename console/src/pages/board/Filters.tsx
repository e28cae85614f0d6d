import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { ItemStatus, Priority } from "../../../../src/domain/items.ts";
import { useSettled } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import type { Project } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { listOf, optionsOf } from "../../ui/fields.ts";
import { Check, Choice, FilterChoice, SearchInput, TextInput } from "../../ui/forms.tsx";
import type { Filter } from "./paging.ts";
import { PRIORITY_NAMES, STATUS_NAMES, STATUSES, useAssignees } from "./words.ts";

const ANY = "any";
const PARAMS = ["q", "assignee", "priority", "status", "labels", "ready"];
const PRIORITIES = [ANY, ...Object.keys(PRIORITY_NAMES)] as (Priority | typeof ANY)[];

/** The filter that the address holds, and the bar that changes it. Only a list is filtered by status. */
export function useFilters(project: Project, board: string, isList: boolean): [Filter, ReactNode] {
  const [params, setParams] = useSearchParams();
  const [text, setText] = useParam("q");
  const [labels, setLabels] = useParam("labels");
  const [assignee, setAssignee] = useParam("assignee");
  const [priority, setPriority] = useParam("priority", PRIORITIES);
  const [status, setStatus] = useParam<ItemStatus | typeof ANY>("status", [ANY, ...STATUSES]);
  const [ready, setReady] = useParam("ready", ["no", "yes"]);
  const assignees = useAssignees(project.id, assignee || undefined);
  const wanted = listOf(useSettled(labels).toLowerCase());

  const filter: Filter = {
    project: project.id,
    board,
    text: useSettled(text) || undefined,
    labels: wanted.length > 0 ? wanted : undefined,
    assignee: assignee || undefined,
    priority: priority === ANY ? undefined : priority,
    status: isList && status !== ANY ? status : undefined,
    ready: ready === "yes" || undefined,
  };
  const clear = (): void =>
    setParams(
      [...params].filter(([name]) => !PARAMS.includes(name)),
      { replace: true },
    );

  return [
    filter,
    <search key="filters" className="row board-filters">
      <SearchInput label="Search items" value={text} onChange={setText} />
      {isList && (
        <Choice
          label="Status"
          hideLabel
          value={status}
          onChange={setStatus}
          options={optionsOf({ [ANY]: "Any status", ...STATUS_NAMES })}
        />
      )}
      <FilterChoice
        label="Assignee"
        hideLabel
        any="Anyone"
        options={assignees}
        value={assignee}
        onChange={setAssignee}
      />
      <Choice
        label="Priority"
        hideLabel
        value={priority}
        onChange={setPriority}
        options={optionsOf({ [ANY]: "Any priority", ...PRIORITY_NAMES })}
      />
      <TextInput label="With labels" hideLabel placeholder="With labels" value={labels} onChange={setLabels} />
      <Check label="Ready to start" value={ready === "yes"} onChange={(on) => setReady(on ? "yes" : "no")} />
      {PARAMS.some((name) => params.has(name)) && (
        <Button variant="quiet" onPress={clear}>
          Clear filters
        </Button>
      )}
    </search>,
  ];
}
