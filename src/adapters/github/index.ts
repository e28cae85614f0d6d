import type { GitHub } from "../../domain/ports/github.ts";
import type { Installation } from "../../domain/settings.ts";

export function createGitHub(_installation: Installation): GitHub {
  return { close: async () => {} };
}
