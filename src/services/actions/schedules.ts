export const scheduleActions = {};
export const triggerActions = {};
