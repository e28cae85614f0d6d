import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function InboxPage(): ReactNode {
  return <Page title="Inbox" />;
}
