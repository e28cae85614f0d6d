export const toolActions = {};
