export { createDelivery } from "./delivery.ts";
export { createWorkspaces } from "./workspaces.ts";
