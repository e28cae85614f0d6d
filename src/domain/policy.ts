import { section } from "./parse.ts";

export const policyConfigSchema = section({});
