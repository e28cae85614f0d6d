export const agentActions = {};
export const initActions = {};
