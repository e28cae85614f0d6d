import type { auditActions, receiptActions, verifyActions } from "../../../services/actions/audit.ts";
import type { Presenters } from "./presenter.ts";

export const auditPresenters: Presenters<typeof auditActions> = {};
export const receiptPresenters: Presenters<typeof receiptActions> = {};
export const verifyPresenters: Presenters<typeof verifyActions> = {};
