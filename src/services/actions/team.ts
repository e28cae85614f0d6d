export const accountActions = {};
export const orgActions = {};
export const memberActions = {};
export const inviteActions = {};
export const tokenActions = {};
