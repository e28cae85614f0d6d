import type { ColumnDefinitionBuilder, CreateTableBuilder } from "kysely";

export const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
export const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

export function scoped(table: CreateTableBuilder<string, string>): CreateTableBuilder<string, string> {
  return table.addColumn("org_id", "text", required).addColumn("project_id", "text", required);
}
