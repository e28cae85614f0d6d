import type { policyActions } from "../../../services/actions/policy.ts";
import type { Presenters } from "./presenter.ts";

export const policyPresenters: Presenters<typeof policyActions> = {};
