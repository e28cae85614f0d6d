export const webhookActions = {};
