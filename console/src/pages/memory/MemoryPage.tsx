import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function MemoryPage(): ReactNode {
  return <Page title="Memory" />;
}
