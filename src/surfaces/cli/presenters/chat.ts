import type { attachmentActions, chatActions } from "../../../services/actions/chat.ts";
import type { Presenters } from "./presenter.ts";

export const chatPresenters: Presenters<typeof chatActions> = {};
export const attachmentPresenters: Presenters<typeof attachmentActions> = {};
