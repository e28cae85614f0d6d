import type { backlogActions } from "../../../services/actions/backlog.ts";
import type { Presenters } from "./presenter.ts";

export const backlogPresenters: Presenters<typeof backlogActions> = {};
