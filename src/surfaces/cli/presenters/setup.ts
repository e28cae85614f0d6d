import type { setupActions } from "../../../services/actions/setup.ts";
import type { Presenters } from "./presenter.ts";

export const setupPresenters: Presenters<typeof setupActions> = {};
