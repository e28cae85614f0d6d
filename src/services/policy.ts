import type { PolicyDecision, PolicySubject } from "../domain/policy.ts";
import type { Services } from "./context.ts";

export type PolicyServices = Pick<Services, "policy" | "store" | "settings">;

export async function evaluatePolicy(_services: PolicyServices, _subject: PolicySubject): Promise<PolicyDecision> {
  return { decision: "none", rules: [], namesAuthority: false };
}

export async function policyProblems(_services: PolicyServices, _folder?: string): Promise<string[]> {
  return [];
}
