import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function BoardPage(): ReactNode {
  return <Page title="Board" />;
}
