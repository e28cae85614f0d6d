import {
  type BinaryOperationNode,
  type ColumnDefinitionNode,
  DataTypeNode,
  OperatorNode,
  PostgresQueryCompiler,
  PrimitiveValueListNode,
  RawNode,
} from "kysely";

/** Text sorts by its bytes, whatever the database's locale, and every integer has 64 bits. */
const COLUMN_TYPES: Record<string, string> = { text: 'text collate "C"', integer: "bigint" };
const LIST_OPERATORS: Record<string, string> = { in: " = any(", "not in": " <> all(" };

const isPlain = (value: unknown): boolean => typeof value === "string" || typeof value === "number";

/** Makes the store's queries mean on Postgres what they mean on SQLite. */
export class StoreCompiler extends PostgresQueryCompiler {
  protected override visitColumnDefinition(node: ColumnDefinitionNode): void {
    const type = DataTypeNode.is(node.dataType) ? COLUMN_TYPES[node.dataType.dataType] : undefined;
    super.visitColumnDefinition(type ? { ...node, dataType: RawNode.createWithSql(type) } : node);
  }

  /** A list is one parameter, so that it may be empty, and one prepared statement serves every length. */
  protected override visitBinaryOperation(node: BinaryOperationNode): void {
    const { leftOperand, operator, rightOperand: list } = node;
    const opening = OperatorNode.is(operator) ? LIST_OPERATORS[operator.operator] : undefined;
    if (!opening || !PrimitiveValueListNode.is(list) || !list.values.every(isPlain)) {
      super.visitBinaryOperation(node);
      return;
    }
    this.visitNode(leftOperand);
    this.append(opening);
    this.appendValue(list.values);
    this.append(")");
  }
}

// Postgres's text cannot hold a NUL or half a surrogate pair. Each is stored as the noncharacter U+FFFF and four hex digits.
const UNSTORABLE = /[\0\uffff\p{Surrogate}]/gu;
const ESCAPED = /\uffff([0-9a-f]{4})/g;

export function toStored(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toStored);
  if (typeof value !== "string") return value;
  return value.replace(UNSTORABLE, (unit) => `\uffff${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function fromStored(text: string): string {
  return text.replace(ESCAPED, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
