import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function StartPage(): ReactNode {
  return <Page title="Start" />;
}
