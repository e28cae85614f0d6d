export const memoryActions = {};
