export const auditActions = {};
export const receiptActions = {};
export const verifyActions = {};
