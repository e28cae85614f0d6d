import type { usageActions } from "../../../services/actions/usage.ts";
import type { Presenters } from "./presenter.ts";

export const usagePresenters: Presenters<typeof usageActions> = {};
