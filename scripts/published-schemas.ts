import { z } from "zod";
import { planSchema } from "../src/domain/plan.ts";
import { projectConfigSchema, userConfigSchema } from "../src/domain/settings.ts";

function publish(title: string, schema: z.ZodType): object {
  return { title, ...z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) };
}

/** The files in schemas/, for editors. */
export const publishedSchemas: Record<string, object> = {
  "plan.schema.json": publish("A Reeve plan", planSchema),
  "config.schema.json": publish("A project's .reeve/config.yaml", projectConfigSchema),
  "user-config.schema.json": publish("The user's config.yaml in REEVE_HOME", userConfigSchema),
};
