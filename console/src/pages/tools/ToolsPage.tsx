import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function ToolsPage(): ReactNode {
  return <Page title="Tools" />;
}
