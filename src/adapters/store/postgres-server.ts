import pg from "pg";
import { messageOf, ReeveError } from "../../domain/errors.ts";

export interface Server {
  url: string;
  /** Names the database in messages, without the credentials. */
  label: string;
  /** Until when to keep trying to connect. Unset while it answers; zero until it first has. */
  giveUpAt: number | undefined;
  /** `sslmode=prefer`, which the driver lacks: true until the server says that it has no TLS. */
  prefersTls: boolean;
  /** Whether each connection is known to have a session of its own. */
  keepsSessions: boolean;
}

const THIS_MACHINE = /^(|localhost|127(\.\d+){3}|\[?::1\]?|(\/|%2f).*)$/i;

/** The driver's own default is no TLS at all. Postgres's is `prefer`, which is pointless only on this machine. */
function withTlsSettled(url: URL): Pick<Server, "url" | "prefersTls"> {
  const { searchParams: query } = url;
  const mode = query.get("sslmode") ?? process.env.PGSSLMODE;
  const saysMore = [...query.keys()].some((name) => name !== "sslmode" && /^(ssl|uselibpqcompat)/.test(name));
  const isRemote = !THIS_MACHINE.test(query.get("host") ?? (url.hostname || (process.env.PGHOST ?? "")));
  const prefersTls = !saysMore && (mode ? mode === "prefer" || mode === "allow" : isRemote);
  if (prefersTls) query.delete("sslmode");
  // The driver takes them so anyway, after a long warning that it may stop.
  else if (!query.has("uselibpqcompat") && /^(prefer|require|verify-ca)$/.test(query.get("sslmode") ?? ""))
    query.set("sslmode", "verify-full");
  return { url: url.href, prefersTls };
}

export function serverAt(url: string): Server {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol)) {
    throw new ReeveError(
      "invalid",
      "REEVE_DATABASE_URL is not of the form postgres://user:password@host:port/database. Percent-encode any of / ? # in the password.",
    );
  }
  const label = `The Postgres database at ${parsed.host}${parsed.pathname}`;
  return { ...withTlsSettled(parsed), label, giveUpAt: 0, keepsSessions: false };
}

/** Pools are made before the first connection has shown whether there is TLS, so each client looks for itself. */
export function clientOf(server: Server): typeof pg.Client {
  const isDecidedHere = server.prefersTls;
  return class extends pg.Client {
    constructor(config?: pg.ClientConfig | string) {
      const given = typeof config === "string" ? { connectionString: config } : config;
      super(isDecidedHere ? { ...given, ssl: server.prefersTls && { rejectUnauthorized: false } } : given);
    }
  };
}

/** Notes that the server has no TLS, if that is what a first connection failed of and the URL can do without. */
export function fallsBackToPlain(server: Server, error: unknown): boolean {
  const fallsBack = server.prefersTls && server.giveUpAt === 0 && /does not support SSL/.test(messageOf(error));
  if (fallsBack) server.prefersTls = false;
  return fallsBack;
}

export function unreachable({ label }: Server, error: unknown): ReeveError {
  // When each of a name's addresses fails, Node's error has only a code.
  const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
  const fix = /certificate/i.test(String(cause))
    ? "Add sslrootcert=FILE to REEVE_DATABASE_URL, naming the certificate of its authority."
    : "Check REEVE_DATABASE_URL.";
  return new ReeveError("failed", `${label} cannot be reached: ${cause}. ${fix}`);
}

async function backendOf(client: pg.ClientBase): Promise<number | undefined> {
  // A proxy that gives a session only to those who need one does so at a `set`.
  const results = await client.query("set application_name = reeve; select pg_backend_pid() as pid");
  return [results].flat().at(-1)?.rows[0]?.pid;
}

/**
 * A pooler in transaction mode lends a session for one transaction. Reeve's schema, locks and wait for the disk are
 * set for the session, so they would pass to strangers, and Reeve would get theirs.
 */
export async function requireOwnSessions(
  server: Server,
  client: pg.PoolClient,
  config: pg.ClientConfig,
): Promise<void> {
  const first = await backendOf(client);
  // Only a pooler gives a client another number than its backend's.
  if (!("processID" in client) || client.processID !== first) {
    const other = new (clientOf(server))(config);
    const leaveToQuery = (): void => {};
    await other.on("error", leaveToQuery).connect();
    try {
      const isOwn = (await backendOf(client)) === first && (await backendOf(other)) !== first;
      if (!isOwn || (await backendOf(client)) !== first) {
        const fix = "Point REEVE_DATABASE_URL at Postgres itself, or at a pooler in session mode.";
        throw new ReeveError("invalid", `${server.label} is behind a pooler that shares sessions. ${fix}`);
      }
    } finally {
      await other.end();
    }
  }
  server.keepsSessions = true;
}
