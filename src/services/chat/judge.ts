import type { PolicyDecision, PolicySubject } from "../../domain/policy.ts";
import type { Context } from "../context.ts";
import { evaluatePolicy } from "../policy.ts";
import { projectFor } from "../project.ts";

type Attempt = Pick<PolicySubject, "action" | "conversationId" | "agent" | "attachment" | "args" | "risk"> & {
  projectId: string | null;
};

/** What every layer of policy says to a person's action on the platform. */
export async function judge(context: Context, { projectId, ...attempt }: Attempt): Promise<PolicyDecision> {
  const { id: principalId, orgId, trust } = context.principal;
  const source = projectId === null ? undefined : (await projectFor(context, projectId)).source;
  const folder = source?.kind === "remote" ? undefined : source?.path;
  return evaluatePolicy(context, {
    ...attempt,
    principalId,
    orgId,
    projectId: projectId ?? "",
    folder,
    trust,
    authority: {},
  });
}
