import { useVirtualizer } from "@tanstack/react-virtual";
import {
  Ban,
  Circle,
  CircleCheck,
  CircleMinus,
  CircleSlash,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import { type ReactNode, useMemo, useRef } from "react";
import type { TaskStatus } from "../../../src/domain/run-state.ts";
import type { Tone } from "../ui/controls.tsx";
import "./graph.css";
import { type GraphTask, layOut, NODE } from "./layout.ts";

interface DrawnTask extends GraphTask {
  /** Its tool or agent. */
  actor: string;
  status?: TaskStatus;
}

interface Props {
  tasks: readonly DrawnTask[];
  chosen: string;
  onChoose(id: string): void;
}

const MAX_DRAWN = { tasks: 300, edges: 1500 };
const ROW_HEIGHT = 30;

export const TASK_LOOKS: Record<TaskStatus, [LucideIcon, Tone]> = {
  pending: [Circle, "neutral"],
  running: [LoaderCircle, "accent"],
  completed: [CircleCheck, "success"],
  skipped: [CircleMinus, "neutral"],
  failed: [CircleX, "danger"],
  blocked: [Ban, "warning"],
  cancelled: [CircleSlash, "neutral"],
};

export function Mark({ icon: Icon, tone, label }: { icon: LucideIcon; tone: Tone; label: string }): ReactNode {
  const className = Icon === LoaderCircle ? "mark spinning" : "mark";
  return <Icon size={14} className={className} data-tone={tone} role="img" aria-label={label} />;
}

export function TaskMark({ status }: { status: TaskStatus }): ReactNode {
  const [icon, tone] = TASK_LOOKS[status];
  return <Mark icon={icon} tone={tone} label={status} />;
}

function Drawing({ tasks, chosen, onChoose }: Props): ReactNode {
  const { width, height, places, edges } = useMemo(() => layOut(tasks), [tasks]);
  return (
    <div className="graph">
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ from, to, path }) => (
            <path key={`${from} ${path}`} d={path} data-near={from === chosen || to === chosen || undefined} />
          ))}
        </svg>
        {tasks.map(({ id, actor, status, dependencies }) => (
          <button
            key={id}
            type="button"
            className="graph-node"
            title={dependencies.length > 0 ? `${id}, after ${dependencies.join(", ")}` : id}
            data-status={status}
            aria-pressed={id === chosen}
            style={{ ...NODE, left: places.get(id)?.x, top: places.get(id)?.y }}
            onClick={() => onChoose(id === chosen ? "" : id)}
          >
            {status && <TaskMark status={status} />}
            <span className="grow">
              <strong className="truncate">{id}</strong> <span className="muted truncate">{actor}</span>
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}

function Listing({ tasks, chosen, onChoose }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: tasks.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  return (
    <div className="graph-list" ref={scroller}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const { id, actor, status, dependencies } = tasks[index] as DrawnTask;
          return (
            <button
              key={id}
              type="button"
              className="row"
              aria-pressed={id === chosen}
              style={{ top: start, height: ROW_HEIGHT }}
              onClick={() => onChoose(id === chosen ? "" : id)}
            >
              {status && <TaskMark status={status} />}
              <strong className="nowrap">{id}</strong>
              <span className="muted truncate">
                {actor}
                {dependencies.length > 0 && `, after ${dependencies.join(", ")}`}
              </span>
            </button>
          );
        })}
      </div>
    </div>
  );
}

export function TaskGraph(props: Props): ReactNode {
  const edges = props.tasks.reduce((sum, { dependencies }) => sum + dependencies.length, 0);
  return props.tasks.length > MAX_DRAWN.tasks || edges > MAX_DRAWN.edges ? (
    <Listing {...props} />
  ) : (
    <Drawing {...props} />
  );
}
