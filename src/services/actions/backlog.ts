export const backlogActions = {};
