import { resolve } from "node:path";
import { createOutsideAgents } from "./adapters/acp/index.ts";
import { createBackupFiles } from "./adapters/backup/index.ts";
import { createEmbeddings } from "./adapters/embeddings/index.ts";
import { textFiles } from "./adapters/files/index.ts";
import { createGitHub } from "./adapters/github/index.ts";
import { createMcp } from "./adapters/mcp/index.ts";
import { defaultModelName, type ProviderSettings, resolveEndpoint } from "./adapters/models/index.ts";
import { switchableModels } from "./adapters/models/switchable.ts";
import { createPolicy } from "./adapters/policy/index.ts";
import { createSandbox, enclosingRuns } from "./adapters/sandbox/index.ts";
import { createSettings, type Environment, loadUserConfig, resolveHome, userFiles } from "./adapters/settings/index.ts";
import { createSetup, readSavedKeys, withTourModel } from "./adapters/settings/setup.ts";
import { createSigner } from "./adapters/signing/index.ts";
import { openStore, passwordsIn } from "./adapters/store/index.ts";
import { gitVersion, localUser, randomId, systemClock } from "./adapters/system/index.ts";
import { createTelemetry } from "./adapters/telemetry/index.ts";
import { builtinTools } from "./adapters/tools/index.ts";
import { createWebhookSender } from "./adapters/webhooks/index.ts";
import { createDelivery, createWorkspaces } from "./adapters/workspace/index.ts";
import { messageOf, ReeveError } from "./domain/errors.ts";
import { parseInput } from "./domain/parse.ts";
import { PROVIDERS } from "./domain/ports/setup.ts";
import type { SigningKey } from "./domain/ports/signing.ts";
import type { Verdict } from "./domain/receipt.ts";
import { SCOPES, type Surface } from "./domain/request.ts";
import type { UserConfig } from "./domain/settings.ts";
import { findKey } from "./engine/installation-key.ts";
import { createRedactor } from "./policy/redact.ts";
import { verifyActions } from "./services/actions/audit.ts";
import { assemble } from "./services/assemble.ts";
import { blobsIn } from "./services/blobs.ts";
import { clientFor } from "./services/catalogue.ts";
import type { Ports } from "./services/context.ts";
import { storePublisher } from "./services/dispatch.ts";
import type { Instance, Reeve, ReeveOptions } from "./services/instance.ts";
import { startObservers } from "./services/observers.ts";
import { explainingPruned } from "./services/pruned-blobs.ts";
import { serveTimers } from "./services/timers.ts";

/** REEVE_MODEL_URL and REEVE_MODEL_KEY belong to the provider of the user's own model, and go to no other. */
function providersOf(
  user: UserConfig,
  env: Environment,
  saved: Environment,
  model: string | undefined,
): Record<string, ProviderSettings> {
  return Object.fromEntries(
    PROVIDERS.map((provider) => {
      const { url, keyVariable } = user.providers?.[provider] ?? {};
      const own = model?.startsWith(`${provider}/`) ? env : {};
      const usedUrl = own.REEVE_MODEL_URL || url;
      // A key that was set up goes only to the address that it was set up for.
      const setUp = usedUrl === url ? (keyVariable ? env[keyVariable] : saved[provider]) : undefined;
      return [provider, { url: usedUrl, key: own.REEVE_MODEL_KEY || setUp }];
    }),
  );
}

function dispatchIn({ REEVE_DISPATCH: asked = "" }: Environment): "inline" | "queue" {
  if (asked === "" || asked === "inline" || asked === "queue") return asked || "inline";
  throw new ReeveError("invalid", `REEVE_DISPATCH is "${asked}". Use inline or queue.`);
}

export async function openPorts(options: ReeveOptions): Promise<Ports & { close(): Promise<void> }> {
  const env = options.env ?? process.env;
  const dispatch = options.dispatch ?? dispatchIn(env);
  const home = resolve(options.home ?? resolveHome(env));
  const workingFolder = resolve(options.workspace ?? ".");
  const user = await loadUserConfig(home);

  const ownModel = typeof options.model === "object" ? options.model : undefined;
  const chosen = ownModel?.name ?? (typeof options.model === "string" ? options.model : env.REEVE_MODEL || undefined);
  const fallback = defaultModelName(env);
  const savedKeys = await readSavedKeys(home);
  const providers = providersOf(user, env, savedKeys, env.REEVE_MODEL || chosen || user.model || fallback);
  const models = switchableModels({ env, providers, overrides: user.models ?? {} });
  const keyVariables = Object.values(user.providers ?? {}).flatMap((provider) => provider?.keyVariable ?? []);

  const store = await openStore(home, env.REEVE_DATABASE_URL);
  const blobs = explainingPruned(blobsIn(store), store);
  const redactor = createRedactor(env, keyVariables);
  for (const password of passwordsIn(env.REEVE_DATABASE_URL)) redactor.add("REEVE_DATABASE_URL", password);
  const sandbox = createSandbox({ home, env, ...user.sandbox, redact: redactor.text });
  const installation = { home, env, user, workingFolder, addSecret: redactor.add };
  const setup = createSetup({ installation, savedKeys, chosen, switchTo: models.switchTo });
  const mcp = createMcp(installation);
  const embeddings = createEmbeddings(installation, (name) => resolveEndpoint(name, env, providers));
  const github = createGitHub(installation);
  const outsideAgents = createOutsideAgents(installation, sandbox);
  const webhookSender = createWebhookSender(installation);
  const telemetry = createTelemetry(installation);
  let parents: string[] | undefined;
  return {
    store,
    clock: systemClock,
    newId: randomId,
    models: { get: (name) => (name === ownModel?.name ? ownModel : models.get(name)) },
    sandbox,
    workspaces: createWorkspaces({ home, blobs, shared: store.concurrent }),
    delivery: createDelivery({ home, blobs }),
    settings: withTourModel(createSettings({ home, user, model: { chosen, fallback } }), setup),
    setup,
    files: { ...userFiles(workingFolder), ...textFiles(workingFolder) },
    redactor,
    gitVersion,
    user,
    mcp,
    embeddings,
    telemetry,
    webhookSender,
    outsideAgents,
    github,
    policy: createPolicy(installation),
    signer: createSigner(installation),
    backups: createBackupFiles(installation),
    builtinTools: builtinTools({ sandbox }),
    hostTools: options.tools ?? [],
    workingFolder,
    dispatch,
    publisher: options.publisher === undefined ? storePublisher : options.publisher,
    gatewayEnabled: !/^(false|0|no|off)$/i.test(env.REEVE_EXECUTION_GATEWAY_ENABLED ?? ""),
    ownerToken: env.REEVE_TOKEN || undefined,
    localPrincipal: { id: localUser(), orgId: "local", trust: "operator", role: "owner", scopes: SCOPES, onHost: true },
    enclosingRuns: () => (parents ??= enclosingRuns(env)),
    report: options.onError ?? ((error) => process.emitWarning(messageOf(error), "Reeve")),
    async close() {
      const opened = [models, mcp, embeddings, github, outsideAgents, webhookSender, telemetry];
      await Promise.all(opened.map((port) => port.close()));
      await store.close();
    },
  };
}

export async function startInstance(
  ports: Ports & { close(): Promise<void> },
  options: ReeveOptions,
): Promise<Instance> {
  try {
    const services = assemble(ports, options);
    const stopObservers = startObservers(services, options);
    const stopTimers = options.takeUpRuns === false ? undefined : serveTimers(services);
    const close = async (): Promise<void> => {
      await stopTimers?.();
      await services.engine.close();
      await stopObservers();
    };
    let closed: Promise<void> | undefined;
    return { services, close: () => (closed ??= close().finally(ports.close)) };
  } catch (error) {
    await ports.close();
    throw error;
  }
}

export async function openInstance(options: ReeveOptions = {}): Promise<Instance> {
  return startInstance(await openPorts(options), options);
}

async function sharedKey(): Promise<SigningKey | undefined> {
  try {
    const ports = await openPorts({});
    return await findKey(ports).finally(ports.close);
  } catch (cause) {
    // Not `failed`, whose exit code would say that the file was altered.
    const problem = "The signature is genuine, but the key to compare it with is in the database";
    throw new ReeveError("invalid", `${problem}. Name the signer with --key, or mend this: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** `reeve verify`. It makes no home, and opens a database only for a key that several machines share. */
export async function verifyHere(input: unknown): Promise<Verdict> {
  const { file, key } = parseInput(verifyActions.verify.input, input, "The command");
  const { verifyOffline, vouchedFor } = await import("./services/receipt-verify.ts");
  const { env } = process;
  const home = resolveHome(env);
  const user = await loadUserConfig(home);
  const signer = createSigner({ home, env, user, workingFolder: resolve("."), addSecret: createRedactor(env, []).add });
  const verdict = await vouchedFor(await verifyOffline({ signer, user }, file, key), async () => signer.loadKey());
  return env.REEVE_DATABASE_URL && signer.hasSecret ? vouchedFor(verdict, sharedKey) : verdict;
}

/** The instance as the person at this machine calls it. */
export function asLocal({ services, close }: Instance, surface: Surface): Reeve {
  return { ...clientFor({ ...services, principal: services.localPrincipal, surface }), close };
}
