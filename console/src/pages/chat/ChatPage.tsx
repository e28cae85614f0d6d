import type { ReactNode } from "react";
import { Page } from "../../ui/layout.tsx";

export default function ChatPage(): ReactNode {
  return <Page title="Chat" />;
}
