import { type Launch, REFERENCE, type Server, type ServerSummary } from "./mcp.ts";

const HIDDEN = "[hidden]";
const SECRET_NAME =
  /token|secret|passw|credential|cookie|authorization|(api|access|private)key|(^|[^a-z])(key|auth|pat|pass|pwd|sig|code)($|[^a-z])/i;
const KNOWN_TOKEN = /\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,}/g;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,200}:)[^\s/@]+(?=@)/g;
const URL_PATH_TOKEN = /(?<=\/)(?=[\w=-]{0,200}\d)[\w=-]{32,}(?=[/?]|$)/g;
const ASSIGNMENT = /(?<![\w-])([\w-]+)(?:"?\s*[=:]\s*"?)((?:Bearer |Basic )?(?:\$\{[^{}]*\}|[^\s&;"?{,])+)/g;
const SCHEME = /^(?:Bearer|Basic|Token) /i;

type Replace = (name: string, secret: string) => string;

/** Secrets inside a longer text: a URL, `--token=…`, `Authorization: …`, or a token that its prefix gives away. */
function within(name: string, text: string, replace: Replace): string {
  return text
    .replace(URL_PASSWORD, (secret) => replace(name, secret))
    .replace(ASSIGNMENT, (whole, key: string, value: string) =>
      SECRET_NAME.test(key) ? whole.slice(0, -value.length) + wholly(key, value, replace) : whole,
    )
    .replace(KNOWN_TOKEN, (secret) => replace(name, secret));
}

function wholly(name: string, value: string, replace: Replace): string {
  const scheme = SCHEME.exec(value)?.[0] ?? "";
  return scheme + replace(name, value.slice(scheme.length));
}

/** The launch with each value that looks secret passed through `replace`. */
export function mapSecrets(launch: Launch, replace: Replace): Launch {
  const named = (name: string, value: string): string =>
    SECRET_NAME.test(name) || SCHEME.test(value) ? wholly(name, value, replace) : within(name, value, replace);
  const each = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, named(name, value)]));

  if (launch.transport !== "stdio") {
    const url = within("url", launch.url, replace).replace(URL_PATH_TOKEN, (secret) => replace("url", secret));
    return { ...launch, url, headers: each(launch.headers) };
  }
  const args = launch.args.map((arg, index) =>
    named((!arg.startsWith("-") && /^--?([\w-]+)$/.exec(launch.args[index - 1] ?? "")?.[1]) || "argument", arg),
  );
  return { ...launch, command: within("command", launch.command, replace), args, env: each(launch.env) };
}

/** A bare reference names a secret and holds none. */
export const hide: Replace = (_, secret) => (/^(\$\{(env:|input:)?[^{}:]+\})?$/.test(secret) ? secret : HIDDEN);

/** A line of a config file, safe to quote in an error. */
export function hideSecretsIn(line: string): string {
  const key = [...line.matchAll(/([\w-]+)["']?\s*[:=,]/g)].find(([, name = ""]) => SECRET_NAME.test(name));
  return within("line", key ? `${line.slice(0, key.index + key[0].length)} ${HIDDEN}` : line, hide);
}

export function summaryOf({ name, file, launch }: Server): ServerSummary {
  const references = [...JSON.stringify(launch).matchAll(REFERENCE)];
  const variables = references.map(([, kind, id = ""]) => (kind === "input" ? inputVariable(id) : id));
  return { name, file, ...mapSecrets(launch, hide), variables: [...new Set(variables)] };
}

/** Where an editor would prompt for `${input:id}`, Reeve reads this variable. */
export function inputVariable(id: string): string {
  return `REEVE_INPUT_${id.toUpperCase().replace(/[^A-Z0-9]+/g, "_")}`;
}
