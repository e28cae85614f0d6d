import {
  Activity,
  BookOpen,
  Bot,
  Brain,
  ChartColumn,
  ClipboardCheck,
  Inbox,
  Kanban,
  type LucideIcon,
  MessageSquare,
  Rocket,
  Scale,
  ScrollText,
  Users,
  Wrench,
} from "lucide-react";
import { type ComponentType, lazy } from "react";

type PageComponent = ComponentType<{ id?: string }>;

export interface PageEntry {
  /** Its component is given the rest of the address as `id`. */
  path: string;
  title: string;
  icon: LucideIcon;
  section: "Work" | "Know-how" | "Governance" | "Setup";
  load(): Promise<{ default: PageComponent }>;
}

export const PAGES: readonly PageEntry[] = [
  {
    path: "/inbox",
    title: "Inbox",
    icon: Inbox,
    section: "Work",
    load: () => import("../pages/inbox/InboxPage.tsx"),
  },
  {
    path: "/board",
    title: "Board",
    icon: Kanban,
    section: "Work",
    load: () => import("../pages/board/BoardPage.tsx"),
  },
  {
    path: "/plans",
    title: "Plans",
    icon: ClipboardCheck,
    section: "Work",
    load: () => import("../pages/plans/PlansPage.tsx"),
  },
  {
    path: "/runs",
    title: "Runs",
    icon: Activity,
    section: "Work",
    load: () => import("../pages/runs/RunsPage.tsx"),
  },
  {
    path: "/chat",
    title: "Chat",
    icon: MessageSquare,
    section: "Work",
    load: () => import("../pages/chat/ChatPage.tsx"),
  },
  {
    path: "/agents",
    title: "Agents",
    icon: Bot,
    section: "Know-how",
    load: () => import("../pages/agents/AgentsPage.tsx"),
  },
  {
    path: "/behaviors",
    title: "Behaviors",
    icon: BookOpen,
    section: "Know-how",
    load: () => import("../pages/behaviors/BehaviorsPage.tsx"),
  },
  {
    path: "/memory",
    title: "Memory",
    icon: Brain,
    section: "Know-how",
    load: () => import("../pages/memory/MemoryPage.tsx"),
  },
  {
    path: "/tools",
    title: "Tools",
    icon: Wrench,
    section: "Governance",
    load: () => import("../pages/tools/ToolsPage.tsx"),
  },
  {
    path: "/policy",
    title: "Policy",
    icon: Scale,
    section: "Governance",
    load: () => import("../pages/policy/PolicyPage.tsx"),
  },
  {
    path: "/audit",
    title: "Audit",
    icon: ScrollText,
    section: "Governance",
    load: () => import("../pages/audit/AuditPage.tsx"),
  },
  {
    path: "/usage",
    title: "Usage",
    icon: ChartColumn,
    section: "Governance",
    load: () => import("../pages/usage/UsagePage.tsx"),
  },
  {
    path: "/team",
    title: "Team",
    icon: Users,
    section: "Setup",
    load: () => import("../pages/team/TeamPage.tsx"),
  },
  {
    path: "/start",
    title: "Get started",
    icon: Rocket,
    section: "Setup",
    load: () => import("../pages/start/StartPage.tsx"),
  },
];

/** Each page's component, by its path. */
export const components = new Map<string, PageComponent>(PAGES.map(({ path, load }) => [path, lazy(load)]));

/** React keeps a fallback on screen for at least 300 ms, so the first page is fetched before anything is drawn. */
export async function preloadPage(address: string): Promise<void> {
  const page = PAGES.find(({ path }) => (address === "/" ? "/board" : address).startsWith(path));
  if (page) components.set(page.path, (await page.load()).default);
}
