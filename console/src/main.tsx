import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queries } from "./api/hooks.ts";
import { App } from "./app/App.tsx";
import { preloadPage } from "./app/pages.ts";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";

function draw(): void {
  const root = document.getElementById("root");
  if (!root) return;
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queries}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
// A page that cannot be fetched is tried again when it is drawn, and shows its error then.
preloadPage(location.pathname).then(draw, draw);
