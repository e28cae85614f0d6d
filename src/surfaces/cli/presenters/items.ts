import type { ItemView } from "../../../domain/items.ts";
import { ITEMS_PER_PAGE, itemActions } from "../../../services/actions/items.ts";
import type { projectActions } from "../../../services/actions/projects.ts";
import { carryOn } from "../main-job.ts";
import {
  renderBoard,
  renderItem,
  renderItemLine,
  renderItems,
  renderProject,
  renderProjects,
} from "../render/items.ts";
import { type Presenters, printed } from "./presenter.ts";

export const itemPresenters: Presenters<typeof itemActions> = {
  create: printed(renderItemLine),
  list: (session, call, input) =>
    printed<ItemView[]>((items) => renderItems(items, Number(input.limit ?? ITEMS_PER_PAGE)))(session, call, input),
  board: printed(renderBoard),
  show: printed(renderItem),
  update: printed(renderItemLine),
  move: printed(renderItemLine),
  comment: printed(() => "Commented."),
  depend: printed(renderItemLine),
  undepend: printed(renderItemLine),
  delete: printed(({ id }) => `Deleted ${id}.`),
  async plan(session, call, input) {
    const run = await call();
    const { model, budget } = itemActions.plan.input.parse(input);
    return carryOn(session, run, { model, budget });
  },
};

export const projectPresenters: Presenters<typeof projectActions> = {
  list: printed(renderProjects),
  show: printed(renderProject),
  create: printed(renderProject),
  update: printed(renderProject),
  archive: printed(renderProject),
};
