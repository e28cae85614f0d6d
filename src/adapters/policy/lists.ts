import { isJsonObject } from "../../domain/json.ts";
import { parseInput } from "../../domain/parse.ts";
import { type ListRule, type PolicyConfig, policyConfigSchema, rulesOfConfig } from "../../domain/policy.ts";
import { projectConfigSchema, userConfigSchema } from "../../domain/settings.ts";
import { parseDocument, requireYaml } from "../settings/documents.ts";

async function withLines(
  name: string,
  text: string,
  config: PolicyConfig | undefined,
  under: string[],
): Promise<ListRule[]> {
  if (!config) return [];
  // A rule that comes through an alias has the alias's line.
  const { lineOf } = await requireYaml(name, text);
  return rulesOfConfig(config, (path) => lineOf([...under, ...path]) ?? 1);
}

/** The whole file is checked, so that a misspelt or wrongly indented `policy` is refused and not taken for no rules. */
export async function parseConfigRules(name: string, text: string, layer: "user" | "project"): Promise<ListRule[]> {
  const { policy } = await parseDocument(name, text, (value) =>
    layer === "user"
      ? parseInput(userConfigSchema, value ?? {}, name)
      : parseInput(projectConfigSchema, value ?? {}, name),
  );
  return withLines(name, text, policy, ["policy"]);
}

/** A whole config file, or only what would go under its `policy` key. */
export async function parseLists(name: string, text: string): Promise<ListRule[]> {
  const bare = await parseDocument(name, text, (value) =>
    isJsonObject(value) && "policy" in value ? undefined : parseInput(policyConfigSchema, value ?? {}, name),
  );
  return bare ? withLines(name, text, bare, []) : parseConfigRules(name, text, "user");
}
