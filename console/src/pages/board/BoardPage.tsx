import { Kanban, List, Plus } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { useLocation, useSearch } from "wouter";
import type { ItemStatus } from "../../../../src/domain/items.ts";
import { useRead } from "../../api/hooks.ts";
import { useFlag, useParam } from "../../app/address.ts";
import { type Project, useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Choice } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Empty } from "../../ui/states.tsx";
import { Board } from "./Board.tsx";
import { useFilters } from "./Filters.tsx";
import { NewItem } from "./ItemForms.tsx";
import { ItemList } from "./ItemList.tsx";
import { FirstProject, NewBoard } from "./ProjectForms.tsx";
import "./board.css";

const WorkItemDrawer = lazy(() => import("./WorkItemDrawer.tsx"));

export default function BoardPage({ id }: { id?: string }): ReactNode {
  const { project } = useSession();
  const [, navigate] = useLocation();
  const search = useSearch();
  return (
    <>
      {project ? <ProjectBoard key={project.id} project={project} /> : <FirstProject />}
      <Suspense>
        {id && <WorkItemDrawer id={id} onClose={() => navigate(`/board${search && `?${search}`}`)} />}
      </Suspense>
    </>
  );
}

function ProjectBoard({ project }: { project: Project }): ReactNode {
  const { can } = useSession();
  const [board, setBoard] = useParam("board", project.boards);
  const [view, setView] = useParam("view", ["columns", "list"]);
  const [creating, setCreating] = useFlag("new");
  const [column, setColumn] = useState<ItemStatus>("backlog");
  const [addingBoard, setAddingBoard] = useState(false);
  const isList = view === "list";
  const [filter, filterBar] = useFilters(project, board, isList);
  const isEmpty = useRead("items.list", { project: project.id, board, limit: 1 }, { live: true }).data?.length === 0;

  const add = (status: ItemStatus): void => {
    setColumn(status);
    setCreating(true);
  };
  const newItem = (label: string): ReactNode =>
    can("work") && (
      <Button variant="primary" icon={Plus} onPress={() => add("backlog")}>
        {label}
      </Button>
    );
  const boards = project.boards.map((name) => ({ id: name, label: name }));

  return (
    <Page
      title="Board"
      width="full"
      badge={boards.length > 1 && <Choice label="Board" hideLabel value={board} onChange={setBoard} options={boards} />}
      actions={
        <>
          {can("admin") && (
            <Button variant="quiet" onPress={() => setAddingBoard(true)}>
              New board
            </Button>
          )}
          <Button icon={isList ? Kanban : List} onPress={() => setView(isList ? "columns" : "list")}>
            {isList ? "Columns" : "List"}
          </Button>
          {newItem("New item")}
        </>
      }
    >
      <div className="board-page">
        {isEmpty ? (
          <Empty title="Nothing is on this board yet" icon={Kanban} action={newItem("Add the first item")}>
            An item is one piece of work. An agent plans it, and nothing is changed until a person approves the plan.
          </Empty>
        ) : (
          <>
            {filterBar}
            {isList ? <ItemList key={board} filter={filter} /> : <Board key={board} filter={filter} onAdd={add} />}
          </>
        )}
      </div>
      {creating && can("work") && (
        <NewItem
          place={{ project: project.id, board, status: column }}
          onClose={() => {
            setCreating(false);
            setColumn("backlog");
          }}
        />
      )}
      {addingBoard && <NewBoard project={project} onAdded={setBoard} onClose={() => setAddingBoard(false)} />}
    </Page>
  );
}
