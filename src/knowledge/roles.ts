import type { Role } from "../domain/agents.ts";

export interface RoleDefinition {
  prompt: string;
  mayDelegate: boolean;
  mayProposeBehaviors: boolean;
}

export const ROLES: Record<Role, RoleDefinition> = {
  student: {
    prompt:
      "This is routine work, so do it the way this project already does. " +
      "Follow any behaviors that you are given, and name the ones that you used.",
    mayDelegate: true,
    mayProposeBehaviors: false,
  },
  teacher: {
    prompt:
      "Your work here is to explain, document or review. " +
      "Give the reason for each point, with an example from the project, so that the reader can do it alone next time.",
    mayDelegate: false,
    mayProposeBehaviors: false,
  },
  strategist: {
    prompt:
      "There is no settled way to do this task. Understand the cause and the constraints before you act, then do the whole task. " +
      "If you learn something that would help with similar tasks, say so at the end.",
    mayDelegate: true,
    mayProposeBehaviors: true,
  },
};
