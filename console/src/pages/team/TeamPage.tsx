import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function TeamPage(): ReactNode {
  return <Page title="Team" />;
}
