import type { agentActions, initActions } from "../../../services/actions/agents.ts";
import type { Presenters } from "./presenter.ts";

export const agentPresenters: Presenters<typeof agentActions> = {};
export const initPresenters: Presenters<typeof initActions> = {};
