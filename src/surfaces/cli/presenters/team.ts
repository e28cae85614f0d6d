import type {
  accountActions,
  inviteActions,
  memberActions,
  orgActions,
  tokenActions,
} from "../../../services/actions/team.ts";
import type { MemberView } from "../../../services/identity/members.ts";
import type { CodeGiven, TokenView } from "../../../services/identity/tokens.ts";
import { labelled, table, timeOf } from "../render/parts.ts";
import { safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

function projectsText(ids: readonly string[] | null | undefined): string {
  return ids ? ids.join(", ") || "none" : "all";
}

function renderCode(heading: string, { code, path, expiresAt }: CodeGiven): string {
  return `${safe(heading)} It is shown only now, and works once, until ${timeOf(expiresAt)}.\n\n${labelled([
    ["In a browser", `SERVER${path}`],
    ["In a terminal", `REEVE_URL=SERVER REEVE_TOKEN=${code} reeve invites accept`],
  ])}\n\nSERVER is the address that \`reeve serve\` prints.`;
}

function renderToken({ id, member, scopes, projectIds, expiresAt, token }: TokenView & { token: string }): string {
  return `${token}\n\nKeep it now: it is not shown again. Use it as REEVE_TOKEN.\n\n${labelled([
    ["Id", id],
    ["Acts as", safe(member)],
    ["Scopes", scopes.join(", ")],
    ["Projects", projectsText(projectIds)],
    ["Expires", timeOf(expiresAt)],
  ])}`;
}

function renderMembers(members: readonly MemberView[]): string {
  if (members.length === 0) return "No team yet. Invite someone with: reeve invites create NAME";
  const rows = members.map(({ id, name, role, projectIds }) => [safe(id), safe(name), role, projectsText(projectIds)]);
  return table(["MEMBER", "NAME", "ROLE", "PROJECTS"], rows);
}

const oneMember = printed((member: MemberView) => renderMembers([member]));

export const accountPresenters: Presenters<typeof accountActions> = {
  me: printed(({ id, orgName, role, scopes, projectIds }) =>
    labelled([
      ["You", safe(id)],
      ["Org", safe(orgName)],
      ["Role", role],
      ["Scopes", scopes.join(", ")],
      ["Projects", projectsText(projectIds)],
    ]),
  ),
  link: printed((link) => renderCode(`This signs in as ${link.member}.`, link)),
};

export const orgPresenters: Presenters<typeof orgActions> = {
  create: printed(({ id, name, invite }) => renderCode(`Added ${name} (${id}). This invites its owner.`, invite)),
  list: printed((orgs) => {
    if (orgs.length === 0) return "No orgs yet. `reeve serve` makes the first.";
    const rows = orgs.map(({ id, name, createdAt }) => [id, safe(name), timeOf(createdAt)]);
    return table(["ORG", "NAME", "CREATED"], rows);
  }),
};

export const memberPresenters: Presenters<typeof memberActions> = {
  list: printed(renderMembers),
  update: oneMember,
  remove: printed(({ id }) => `Removed ${safe(id)}. Their tokens, sessions and invites have ended.`),
  share: oneMember,
  unshare: oneMember,
};

export const invitePresenters: Presenters<typeof inviteActions> = {
  create: printed((invite) =>
    renderCode(`${invite.id} invites ${invite.name ?? "someone"} as ${invite.role}.`, invite),
  ),
  list: printed((invites) => {
    if (invites.length === 0) return "No invites are open.";
    const rows = invites.map(({ id, name, role, invitedBy, projectIds, expiresAt }) => [
      id,
      safe(name ?? ""),
      role,
      safe(invitedBy),
      timeOf(expiresAt),
      projectsText(projectIds),
    ]);
    return table(["INVITE", "FOR", "ROLE", "BY", "EXPIRES", "PROJECTS"], rows);
  }),
  revoke: printed(({ id }) => `Revoked ${id}.`),
  accept: printed(renderToken),
};

export const tokenPresenters: Presenters<typeof tokenActions> = {
  create: printed(renderToken),
  list: printed((tokens) => {
    if (tokens.length === 0) return "No tokens yet. Make one with: reeve tokens create NAME";
    const rows = tokens.map(({ id, name, member, scopes, projectIds, expiresAt }) => [
      id,
      safe(name),
      safe(member),
      scopes.join(","),
      timeOf(expiresAt),
      projectsText(projectIds),
    ]);
    return table(["TOKEN", "NAME", "MEMBER", "SCOPES", "EXPIRES", "PROJECTS"], rows);
  }),
  revoke: printed(({ id }) => `Revoked ${id}, and all that was made with it.`),
};
