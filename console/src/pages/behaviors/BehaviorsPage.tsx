import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function BehaviorsPage(): ReactNode {
  return <Page title="Behaviors" />;
}
