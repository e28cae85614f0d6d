import type { Signer } from "../../domain/ports/signing.ts";
import type { Installation } from "../../domain/settings.ts";

export function createSigner(_installation: Installation): Signer {
  return {};
}
