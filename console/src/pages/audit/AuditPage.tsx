import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function AuditPage(): ReactNode {
  return <Page title="Audit" />;
}
