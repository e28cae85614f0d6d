import type { webhookActions } from "../../../services/actions/webhooks.ts";
import type { Presenters } from "./presenter.ts";

export const webhookPresenters: Presenters<typeof webhookActions> = {};
