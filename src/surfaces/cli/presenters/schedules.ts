import type { scheduleActions, triggerActions } from "../../../services/actions/schedules.ts";
import type { Presenters } from "./presenter.ts";

export const schedulePresenters: Presenters<typeof scheduleActions> = {};
export const triggerPresenters: Presenters<typeof triggerActions> = {};
