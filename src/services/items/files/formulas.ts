// A spreadsheet takes a cell for a formula by its first character. An apostrophe before it keeps it text. One is also
// added where apostrophes already stand, so that taking one off again always gives the original.

const FORMULA_START = String.raw`'*(?:[\t\r]|\s*[=+\-@＝＋－＠])`;

/**
 * A spreadsheet that expects another separator also starts a cell at a semicolon, a tab or a new line. There, only what
 * could call something is guarded, so that plain lists and mentions stay as they are.
 */
const CALL_START = String.raw`'*[ "]*(?:=|[+\-@][^;\t\r\n]*(?:\w\(|\|))`;

const UNGUARDED_CELL = new RegExp(`^(?=${FORMULA_START})`);
const GUARDED_CELL = new RegExp(`^'(?=${FORMULA_START})`);
const UNGUARDED_PART = new RegExp(String.raw`(?<=[;\t\r\n])(?=${CALL_START})`, "g");
const GUARDED_PART = new RegExp(String.raw`(?<=[;\t\r\n])'(?=${CALL_START})`, "g");

export function guardFormulas(cell: string): string {
  return cell.replace(UNGUARDED_CELL, "'").replace(UNGUARDED_PART, "'");
}

export function unguardFormulas(cell: string): string {
  return unguardStart(cell.replace(GUARDED_PART, ""));
}

/** Linear guards its exports' cells in the same way, but only at their start. */
export function unguardStart(cell: string): string {
  return cell.replace(GUARDED_CELL, "");
}
