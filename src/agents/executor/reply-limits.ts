import { ModelError, type ModelReply } from "../../domain/ports/model.ts";
import { excessOfJson } from "../../domain/sizes.ts";

/** About a million tokens. */
const MAX_REPLY_CHARS = 4_000_000;
const MAX_CALLS_A_REPLY = 1000;

/** Takes streamed text, and gives the error to stop with once there is too much. */
export function watchLength(model: string): (piece: string) => ModelError | undefined {
  let chars = 0;
  return ({ length }) => {
    chars += length;
    if (chars <= MAX_REPLY_CHARS) return undefined;
    return new ModelError("rejected", `The reply of ${model} went past the limit of ${MAX_REPLY_CHARS} characters.`);
  };
}

export function requireWithinLimits(model: string, { parts }: ModelReply): void {
  const calls = parts.filter((part) => part.type === "call");
  if (calls.length > MAX_CALLS_A_REPLY)
    throw new ModelError(
      "transient",
      `${model} made ${calls.length} calls at once. The limit is ${MAX_CALLS_A_REPLY}.`,
    );
  for (const { input } of calls) {
    const excess = excessOfJson(input);
    if (excess) throw new ModelError("transient", `${model} made a call whose input ${excess}.`);
  }
}
