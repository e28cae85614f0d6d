import type {
  accountActions,
  inviteActions,
  memberActions,
  orgActions,
  tokenActions,
} from "../../../services/actions/team.ts";
import type { Presenters } from "./presenter.ts";

export const accountPresenters: Presenters<typeof accountActions> = {};
export const orgPresenters: Presenters<typeof orgActions> = {};
export const memberPresenters: Presenters<typeof memberActions> = {};
export const invitePresenters: Presenters<typeof inviteActions> = {};
export const tokenPresenters: Presenters<typeof tokenActions> = {};
