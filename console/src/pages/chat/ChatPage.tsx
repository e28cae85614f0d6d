import { Activity, CircleDot, Hash, Lock, MessageSquare, Plus, Users } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, Redirect, useLocation, useSearchParams } from "wouter";
import type { Conversation } from "../../../../src/domain/chat.ts";
import { useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button, LinkButton } from "../../ui/controls.tsx";
import { Choice } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Empty, Loaded, Loading } from "../../ui/states.tsx";
import { EditGroup, NewConversation } from "./conversation-forms.tsx";
import { Transcript } from "./Transcript.tsx";
import "./chat.css";

const ICONS = { global: Lock, project: Hash, group: Users, work_item: CircleDot, run: Activity };
const ORDER = Object.keys(ICONS);

const titleOf = ({ kind, title }: Conversation): string => (kind === "global" ? "You and Reeve" : title);

/** `/chat` is your own chat, and `/chat?item=ID`, `?run=ID` and `?project=ID` find or start that thing's. */
function Opening(): ReactNode {
  const [params] = useSearchParams();
  const place = ["item", "run", "project"].map((name) => [name, params.get(name) ?? undefined]);
  const opened = useRead("chat.open", Object.fromEntries(place));
  return <Loaded query={opened}>{({ id }) => <Redirect to={links.conversation(id)} replace />}</Loaded>;
}

export default function ChatPage({ id }: { id?: string }): ReactNode {
  const { can, projects } = useSession();
  const [, navigate] = useLocation();
  const [open, setOpen] = useState<"new" | "group" | null>(null);
  const query = useRead("chat.list", {}, { live: true });
  const conversations = [...(query.data ?? [])].sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  const current = conversations.find((each) => each.id === id);
  const { kind, subjectId } = current ?? {};
  const close = (): void => setOpen(null);

  // A conversation that has just been made is not in the list yet.
  const [soughtId, setSoughtId] = useState<string>();
  const { refetch } = query;
  useEffect(() => void refetch().then(() => setSoughtId(id)), [id, refetch]);

  const body = (): ReactNode => {
    if (current) return <Transcript key={current.id} conversation={current} />;
    if (id && id !== soughtId) return <Loading />;
    if (!id && can("work")) return <Opening />;
    if (!id && conversations[0]) return <Redirect to={links.conversation(conversations[0].id)} replace />;
    return (
      <Empty icon={MessageSquare} title={id ? "There is no such conversation" : "No conversations yet"}>
        You see the chats of your projects, and the groups that you are in.
      </Empty>
    );
  };
  const actions = (
    <>
      {current && conversations.length > 1 && (
        <div className="chat-switch">
          <Choice
            label="Conversation"
            hideLabel
            value={current.id}
            onChange={(next) => navigate(links.conversation(next))}
            options={conversations.map((each) => ({ id: each.id, label: titleOf(each) }))}
          />
        </div>
      )}
      {subjectId && (
        <LinkButton href={kind === "run" ? links.run(subjectId) : links.item(subjectId)}>
          {kind === "run" ? "Open the run" : `Open ${subjectId}`}
        </LinkButton>
      )}
      {kind === "group" && can("work") && (
        <Button icon={Users} onPress={() => setOpen("group")}>
          People and agents
        </Button>
      )}
      {can("work") && projects.length > 0 && (
        <Button icon={Plus} aria-label="New conversation" onPress={() => setOpen("new")}>
          New
        </Button>
      )}
    </>
  );
  return (
    <Page
      title={current ? titleOf(current) : "Chat"}
      parent={current && { title: "Chat", href: "/chat" }}
      width="full"
      actions={actions}
    >
      <nav className="chat-list" aria-label="Conversations">
        {conversations.map((each) => {
          const Icon = ICONS[each.kind];
          return (
            <Link key={each.id} href={links.conversation(each.id)} aria-current={each === current ? "page" : undefined}>
              <Icon size={14} aria-hidden />
              <span className="truncate">{titleOf(each)}</span>
            </Link>
          );
        })}
      </nav>
      <Loaded query={query}>{body}</Loaded>
      {open === "new" && <NewConversation onClose={close} />}
      {open === "group" && current && <EditGroup group={current} onClose={close} />}
    </Page>
  );
}
