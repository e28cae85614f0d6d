import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function RunsPage(): ReactNode {
  return <Page title="Runs" />;
}
