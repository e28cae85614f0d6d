import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function PolicyPage(): ReactNode {
  return <Page title="Policy" />;
}
