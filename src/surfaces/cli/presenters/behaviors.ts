import type { behaviorActions } from "../../../services/actions/behaviors.ts";
import type { Presenters } from "./presenter.ts";

export const behaviorPresenters: Presenters<typeof behaviorActions> = {};
