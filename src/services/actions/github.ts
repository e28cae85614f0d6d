export const githubActions = {};
