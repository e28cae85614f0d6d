export const setupActions = {};
