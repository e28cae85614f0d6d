export interface GraphTask {
  id: string;
  dependencies: readonly string[];
}

export interface Layout {
  width: number;
  height: number;
  places: Map<string, { x: number; y: number }>;
  edges: { from: string; to: string; path: string }[];
}

export const NODE = { width: 168, height: 48 };
const GAP = { x: 44, y: 12 };
const COLUMN = NODE.width + GAP.x;

/** A task, or a lane by which a task's edges pass through a later column without running behind its tasks. */
interface Slot {
  id: string;
  isLane: boolean;
  parents: Slot[];
  column: number;
  middle: number;
}

const heightOf = ({ isLane }: Slot): number => (isLane ? 4 : NODE.height) + GAP.y;
const pullOn = ({ parents }: Slot): number =>
  parents.reduce((sum, { middle }) => sum + middle, 0) / (parents.length || 1);

function columnsOf(tasks: readonly GraphTask[]): Slot[][] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const trails = new Map<string, Slot[]>();
  const columns: Slot[][] = [];
  const add = (id: string, isLane: boolean, parents: Slot[], column: number): Slot => {
    const slot = { id, isLane, parents, column, middle: 0 };
    columns[column] ??= [];
    columns[column].push(slot);
    return slot;
  };

  /** A task's own slot, then its lanes. */
  function trailOf(id: string): Slot[] {
    const known = trails.get(id);
    if (known) return known;
    const before = (byId.get(id)?.dependencies ?? []).map(trailOf);
    const column = Math.max(0, ...before.map(([own]) => (own?.column ?? 0) + 1));
    const parents = before.flatMap((trail) => {
      for (let last = trail.at(-1); last && last.column < column - 1; last = trail.at(-1))
        trail.push(add(last.id, true, [last], last.column + 1));
      return trail.filter((slot) => slot.column === column - 1);
    });
    const trail = [add(id, false, parents, column)];
    trails.set(id, trail);
    return trail;
  }

  for (const { id } of tasks) trailOf(id);
  return columns;
}

function pathBetween(from: Slot, to: Slot): string {
  const [start, end] = [from.column * COLUMN + NODE.width, to.column * COLUMN];
  const bend = (start + end) / 2;
  const curve = `M${start} ${from.middle}C${bend} ${from.middle} ${bend} ${to.middle} ${end} ${to.middle}`;
  return to.isLane ? `${curve}h${NODE.width}` : `${curve}m-5 -4l5 4l-5 4`;
}

/** Left to right, each task one column after its last dependency, and as level with its dependencies as there is room for. */
export function layOut(tasks: readonly GraphTask[]): Layout {
  const columns = columnsOf(tasks);
  let height = 0;
  for (const column of columns) {
    let top = 0;
    for (const slot of column.toSorted((a, b) => pullOn(a) - pullOn(b))) {
      slot.middle = Math.max(top + (heightOf(slot) - GAP.y) / 2, pullOn(slot));
      top = slot.middle + (heightOf(slot) + GAP.y) / 2;
    }
    height = Math.max(height, top - GAP.y);
  }
  const slots = columns.flat();
  return {
    width: columns.length * COLUMN - GAP.x,
    height,
    places: new Map(
      slots
        .filter(({ isLane }) => !isLane)
        .map(({ id, column, middle }) => [id, { x: column * COLUMN, y: middle - NODE.height / 2 }]),
    ),
    edges: slots.flatMap((slot) =>
      slot.parents.map((parent) => ({ from: parent.id, to: slot.id, path: pathBetween(parent, slot) })),
    ),
  };
}
