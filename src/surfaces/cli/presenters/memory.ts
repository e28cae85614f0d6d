import type { memoryActions } from "../../../services/actions/memory.ts";
import type { Presenters } from "./presenter.ts";

export const memoryPresenters: Presenters<typeof memoryActions> = {};
