export const behaviorActions = {};
