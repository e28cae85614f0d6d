export const chatActions = {};
export const attachmentActions = {};
