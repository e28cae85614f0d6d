import type { toolActions } from "../../../services/actions/tools.ts";
import type { Presenters } from "./presenter.ts";

export const toolPresenters: Presenters<typeof toolActions> = {};
