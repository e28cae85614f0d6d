import { expect, onTestFinished } from "vitest";
import type { ChatMessage } from "../../src/domain/chat.ts";
import { NO_LIMITS, principalOf } from "../../src/domain/identity.ts";
import type { MemberRole } from "../../src/domain/request.ts";
import { type Client, clientFor } from "../../src/services/catalogue.ts";
import { type Script, scriptedModel } from "../../src/testing.ts";
import { asLocal, openInstance } from "../../src/wiring.ts";
import { bareEnv } from "../support/reeve.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";

export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").toString("base64");

/** A client that speaks in one conversation; unset, its global chat. */
export function speaker(client: Client, id?: string) {
  const say = async (text: string, more = {}) =>
    (await client.chat.send({ text, id, ...more })).replies[0] as ChatMessage;
  const approve = ({ text, structured_payload: { approval } }: ChatMessage) => {
    expect(approval?.status, text).toBe("pending");
    return client.chat.decide({ id: approval?.id ?? "", decision: "approve" });
  };
  return { say, approve, confirm: async (text: string) => approve(await say(text)) };
}

export function runOf(message: ChatMessage | undefined) {
  const payload = message?.structured_payload;
  if (payload && "run" in payload) return payload.run;
  throw new Error(`There is no run in: ${message?.text}`);
}

/** The projects SHOP, which is the workspace, and VAULT, with the owner in SHOP's conversation. */
export async function openChat({ script, config, env }: { script?: Script; config?: object; env?: object } = {}) {
  const home = scratchFolder(config ? { "config.yaml": JSON.stringify(config) } : {});
  const workspace = scratchRepository({ "a.txt": "one\n" });
  const model = scriptedModel(script ?? []);
  const errors: unknown[] = [];
  const instance = await openInstance({
    home,
    workspace,
    env: { ...bareEnv, ...env },
    model: script && model,
    onError: (error) => errors.push(error),
  });
  onTestFinished(async () => {
    await instance.close();
    expect(errors).toEqual([]);
  });
  const { services } = instance;
  const reeve = asLocal(instance, "library");
  const shop = await reeve.projects.create({ name: "shop", folder: workspace });
  const vault = await reeve.projects.create({ name: "vault", folder: scratchFolder() });
  const room = await reeve.chat.open({ project: "shop" });

  /** Someone who has accepted an invite. */
  async function join(name: string, role: MemberRole = "member", projects?: string[]) {
    const { code } = await reeve.invites.create({ name, role, projects });
    await reeve.invites.accept({ code });
    return as(name);
  }
  async function as(id: string) {
    const member = await services.store.read.identity.member("local", id);
    if (!member) throw new Error(`${id} has not joined`);
    return clientFor({ ...services, principal: principalOf(member, NO_LIMITS), surface: "rest" });
  }
  const audit = async () =>
    (await reeve.audit.list({ stream: "audit_local" })).filter(({ type }) => type.startsWith("chat:")).reverse();
  const prompts = () => JSON.stringify(model.requests);
  return { reeve, services, workspace, shop, vault, room, model, join, as, audit, prompts, ...speaker(reeve, room.id) };
}
