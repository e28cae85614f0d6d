import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function AgentsPage(): ReactNode {
  return <Page title="Agents" />;
}
