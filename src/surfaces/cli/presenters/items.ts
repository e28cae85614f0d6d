import type { itemActions, projectActions } from "../../../services/actions/items.ts";
import type { Presenters } from "./presenter.ts";

export const itemPresenters: Presenters<typeof itemActions> = {};
export const projectPresenters: Presenters<typeof projectActions> = {};
