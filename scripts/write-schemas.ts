import { writeFileSync } from "node:fs";
import { publishedSchemas } from "./published-schemas.ts";

for (const [name, schema] of Object.entries(publishedSchemas)) {
  writeFileSync(`schemas/${name}`, `${JSON.stringify(schema, null, 2)}\n`);
}
