export const policyActions = {};
