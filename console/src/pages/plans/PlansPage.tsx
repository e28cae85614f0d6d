import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function PlansPage(): ReactNode {
  return <Page title="Plans" />;
}
