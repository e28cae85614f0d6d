export const itemActions = {};
export const projectActions = {};
