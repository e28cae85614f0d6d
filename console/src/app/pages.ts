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

export interface PageEntry {
  /** Its component is given the rest of the address as `id`. */
  path: string;
  title: string;
  icon: LucideIcon;
  section: "Work" | "Know-how" | "Governance" | "Setup";
  component: ComponentType<{ id?: string }>;
}

export const PAGES: readonly PageEntry[] = [
  {
    path: "/inbox",
    title: "Inbox",
    icon: Inbox,
    section: "Work",
    component: lazy(() => import("../pages/inbox/InboxPage.tsx")),
  },
  {
    path: "/board",
    title: "Board",
    icon: Kanban,
    section: "Work",
    component: lazy(() => import("../pages/board/BoardPage.tsx")),
  },
  {
    path: "/plans",
    title: "Plans",
    icon: ClipboardCheck,
    section: "Work",
    component: lazy(() => import("../pages/plans/PlansPage.tsx")),
  },
  {
    path: "/runs",
    title: "Runs",
    icon: Activity,
    section: "Work",
    component: lazy(() => import("../pages/runs/RunsPage.tsx")),
  },
  {
    path: "/chat",
    title: "Chat",
    icon: MessageSquare,
    section: "Work",
    component: lazy(() => import("../pages/chat/ChatPage.tsx")),
  },
  {
    path: "/agents",
    title: "Agents",
    icon: Bot,
    section: "Know-how",
    component: lazy(() => import("../pages/agents/AgentsPage.tsx")),
  },
  {
    path: "/behaviors",
    title: "Behaviors",
    icon: BookOpen,
    section: "Know-how",
    component: lazy(() => import("../pages/behaviors/BehaviorsPage.tsx")),
  },
  {
    path: "/memory",
    title: "Memory",
    icon: Brain,
    section: "Know-how",
    component: lazy(() => import("../pages/memory/MemoryPage.tsx")),
  },
  {
    path: "/tools",
    title: "Tools",
    icon: Wrench,
    section: "Governance",
    component: lazy(() => import("../pages/tools/ToolsPage.tsx")),
  },
  {
    path: "/policy",
    title: "Policy",
    icon: Scale,
    section: "Governance",
    component: lazy(() => import("../pages/policy/PolicyPage.tsx")),
  },
  {
    path: "/audit",
    title: "Audit",
    icon: ScrollText,
    section: "Governance",
    component: lazy(() => import("../pages/audit/AuditPage.tsx")),
  },
  {
    path: "/usage",
    title: "Usage",
    icon: ChartColumn,
    section: "Governance",
    component: lazy(() => import("../pages/usage/UsagePage.tsx")),
  },
  {
    path: "/team",
    title: "Team",
    icon: Users,
    section: "Setup",
    component: lazy(() => import("../pages/team/TeamPage.tsx")),
  },
  {
    path: "/start",
    title: "Get started",
    icon: Rocket,
    section: "Setup",
    component: lazy(() => import("../pages/start/StartPage.tsx")),
  },
];
