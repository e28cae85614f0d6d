import { createRequire } from "node:module";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { Embedder } from "../../domain/ports/embeddings.ts";
import type { Installation } from "../../domain/settings.ts";

const PACKAGE = "@huggingface/transformers";
const VERSION = "4.3.2";
const MODEL = "Xenova/all-MiniLM-L6-v2";

/** What is used of the package, whose own types are not installed. */
interface Transformers {
  pipeline(
    task: "feature-extraction",
    model: string,
    options: { dtype: "q8"; cache_dir: string; session_options: { intraOpNumThreads: number } },
  ): Promise<(text: string, options: { pooling: "mean" }) => Promise<{ data: Float32Array }>>;
}

/** Never from the workspace: that would run a repository's code. */
function findPackage(ownFolder: string): Transformers {
  for (const from of [import.meta.url, join(ownFolder, "package.json")]) {
    const load = createRequire(from);
    try {
      load.resolve(PACKAGE);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") continue;
      throw error;
    }
    return load(PACKAGE);
  }
  throw new ReeveError(
    "invalid",
    `It needs a package of about 475 MB. Install it with: ONNXRUNTIME_NODE_INSTALL=skip npm install --prefix "${ownFolder}" ${PACKAGE}@${VERSION}`,
  );
}

export async function loadLocal({ home }: Installation, closing: AbortSignal): Promise<Embedder["embed"]> {
  const folder = join(home, "embeddings");
  const extract = await findPackage(folder).pipeline("feature-extraction", MODEL, {
    dtype: "q8",
    cache_dir: join(folder, "models"),
    // The model is small, and more threads would spin beside the runs' own work.
    session_options: { intraOpNumThreads: 1 },
  });
  return async (texts) => {
    const vectors: Float32Array[] = [];
    // One at a time: in a quantised batch, a text's vector depends on its neighbours.
    for (const text of texts) {
      closing.throwIfAborted();
      vectors.push((await extract(text, { pooling: "mean" })).data);
    }
    return vectors;
  };
}
