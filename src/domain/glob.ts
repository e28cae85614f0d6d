/*
 * Globs as Bash reads them with globstar and dotglob. A glob may come from a model, so it is not made into a regular
 * expression, which could backtrack without end: each step takes the places in the path that the steps before it reached.
 */

/** Places are offsets in the path, in ascending order. */
type Step = (path: string, places: readonly number[]) => number[];
type Brace = "{" | "," | "}";

const TOKEN = /\\.|\*+|\[[!^]?\]?[^\]/]{0,200}\]|./gsu;

export function isGlob(text: string): boolean {
  return /[*?[{]/.test(text.replace(/\\./gs, ""));
}

function literal(text: string): Step {
  return (path, places) => places.filter((at) => path.startsWith(text, at)).map((at) => at + text.length);
}

function oneCharacter(fits: (point: number) => boolean): Step {
  return (path, places) =>
    places.flatMap((at) => {
      const point = path.codePointAt(at);
      return point === undefined || path[at] === "/" || !fits(point) ? [] : at + (point > 0xffff ? 2 : 1);
    });
}

/** It also matches its own text, since `[id]` is a common name for a folder. */
function oneOf(token: string): Step {
  const negated = /^\[[!^]/.test(token);
  const members = token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu);
  const ranges = [...members].map(([, from = "", to = from]) => [from.codePointAt(0) ?? 0, to.codePointAt(0) ?? 0]);
  const member = oneCharacter((point) => ranges.some(([from = 0, to = 0]) => from <= point && point <= to) !== negated);
  return (path, places) => union(member(path, places), literal(token)(path, places));
}

/** Any characters, to the end of the name or of the path. */
function anyText(crossesFolders: boolean): Step {
  return (path, places) => {
    const reached: number[] = [];
    let last = -1;
    for (const start of places) {
      if (start <= last) continue;
      const slash = crossesFolders ? -1 : path.indexOf("/", start);
      last = slash < 0 ? path.length : slash;
      // Never between the halves of one character.
      for (let at = start; at <= last; at++) if ((path.charCodeAt(at) & 0xfc00) !== 0xdc00) reached.push(at);
    }
    return reached;
  };
}

const anyFolders: Step = (path, places) => {
  const ends: number[] = [];
  for (let at = path.indexOf("/", places[0] ?? path.length); at >= 0; at = path.indexOf("/", at + 1)) ends.push(at + 1);
  return union(places, ends);
};

function union(a: readonly number[], b: readonly number[]): number[] {
  return [...new Set([...a, ...b])].sort((x, y) => x - y);
}

/** Where the braces that hold a choice are, with their commas. Any others are text. */
function bracesIn(tokens: readonly string[]): Set<number> {
  const found = new Set<number>();
  const open: number[][] = [];
  for (const [at, token] of tokens.entries()) {
    if (token === "{") open.push([at]);
    if (token === ",") open.at(-1)?.push(at);
    const group = token === "}" ? open.pop() : undefined;
    if (group && group.length > 1) for (const member of [...group, at]) found.add(member);
  }
  return found;
}

function stepsOf(glob: string): (Step | Brace)[] {
  const tokens = glob.match(TOKEN) ?? [];
  const braces = bracesIn(tokens);
  const isEdge = (at: number): boolean => (tokens[at] ?? "/") === "/" || braces.has(at);
  const steps: (Step | Brace)[] = [];
  let text = "";
  const add = (...more: (Step | Brace)[]): void => {
    steps.push(...(text ? [literal(text)] : []), ...more);
    text = "";
  };
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] ?? "";
    const isGlobstar = token === "**" && isEdge(at - 1) && isEdge(at + 1);
    if (braces.has(at)) add(token as Brace);
    else if (isGlobstar && tokens[at + 1] === "/") {
      add(anyFolders);
      at++;
    } else if (token.startsWith("*")) add(anyText(isGlobstar));
    else if (token === "?") add(oneCharacter(() => true));
    else if (token.startsWith("[") && token.length > 2) add(oneOf(token));
    else text += token.replace(/^\\(?=.)/s, "");
  }
  add();
  return steps;
}

function placesReached(steps: readonly (Step | Brace)[], path: string): number[] {
  const choices: { from: number[]; reached: number[] }[] = [];
  let places = [0];
  for (const step of steps) {
    const choice = choices.at(-1);
    if (step === "{") choices.push({ from: places, reached: [] });
    else if (typeof step === "function") places = step(path, places);
    else if (choice) {
      choice.reached = union(choice.reached, places);
      places = step === "," ? choice.from : choice.reached;
      if (step === "}") choices.pop();
    }
    if (places.length === 0 && choices.length === 0) break;
  }
  return places;
}

/** Whether any of the globs matches a path or, with `orAbove`, a folder that holds it. */
export function globMatcher(globs: readonly string[], { orAbove = false } = {}): (path: string) => boolean {
  const compiled = globs.map((glob) => stepsOf(glob.replace(/^\.\//, "")));
  return (path) =>
    compiled.some((steps) =>
      placesReached(steps, path).some((at) => at === path.length || (orAbove && path[at] === "/")),
    );
}
