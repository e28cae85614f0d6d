import { LogOut, Menu as MenuIcon, Search, SunMoon, WifiOff } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { request } from "../api/client.ts";
import { useRead } from "../api/hooks.ts";
import { IconButton } from "../ui/controls.tsx";
import { Choice } from "../ui/forms.tsx";
import { Facts } from "../ui/layout.tsx";
import { Dialog } from "../ui/overlays.tsx";
import { toast } from "../ui/toast.tsx";
import { useFlag } from "./address.ts";
import { links } from "./links.ts";
import { PAGES } from "./pages.ts";
import { useSession } from "./session.ts";
import { focusRow, isTyping, SHORTCUTS, useShortcuts } from "./shortcuts.ts";

const CommandPalette = lazy(() => import("./CommandPalette.tsx"));

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

async function signOut(): Promise<void> {
  await request("DELETE", "/v1/session");
  location.assign("/sign-in");
}

export function Shell({ offline, children }: { offline: boolean; children: ReactNode }): ReactNode {
  const { me, can, project, projects, chooseProject } = useSession();
  const [location, navigate] = useLocation();
  const [open, setOpen] = useState<"palette" | "help" | "menu" | null>(null);
  const [, setCreating] = useFlag("new");
  const waiting = useRead("inbox.list", {}, { live: true }).data?.length ?? 0;
  const close = (): void => setOpen(null);

  useShortcuts({
    // On the board, its filters stay.
    c: can("work") ? () => (location === "/board" ? setCreating(true) : navigate(links.newItem)) : undefined,
    "/": () =>
      (document.querySelector<HTMLElement>("main input[type=search]") ?? { focus: () => setOpen("palette") }).focus(),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    "?": () => setOpen("help"),
  });
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey) || isTyping(event.target)) return;
      event.preventDefault();
      setOpen("palette");
    };
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);

  return (
    <div className="shell" data-menu={open === "menu" || undefined}>
      <a className="skip-link" href="#main">
        Skip to the page
      </a>
      <header className="sidebar">
        <div className="sidebar-top">
          <img src="/icon.svg" alt="" width={20} height={20} />
          <strong className="grow">Reeve</strong>
          {waiting > 0 && open !== "menu" && (
            <Link href="/inbox" className="sidebar-waiting">
              Inbox <span className="count">{waiting}</span>
            </Link>
          )}
          <IconButton label="Go to anything" icon={Search} onPress={() => setOpen("palette")} />
          <IconButton
            className="phone-only"
            label="Menu"
            icon={MenuIcon}
            aria-expanded={open === "menu"}
            onPress={() => setOpen(open === "menu" ? null : "menu")}
          />
        </div>
        <div className="sidebar-body">
          {project && (
            <Choice
              label="Project"
              hideLabel
              value={project.id}
              onChange={chooseProject}
              options={projects.map(({ id, name }) => ({ id, label: name }))}
            />
          )}
          <nav aria-label="Pages" className="grow">
            {PAGES.map(({ path, title, icon: Icon, section }, index) => (
              <div key={path}>
                {index > 0 && section !== PAGES[index - 1]?.section && <div className="sidebar-section">{section}</div>}
                <Link href={path} onClick={close} aria-current={location.startsWith(path) ? "page" : undefined}>
                  <Icon size={15} aria-hidden />
                  <span className="grow">{title}</span>
                  {path === "/inbox" && waiting > 0 && <span className="count">{waiting}</span>}
                </Link>
              </div>
            ))}
          </nav>
          <div className="row">
            <span className="grow truncate">
              {me.name} <span className="muted">{me.role}</span>
            </span>
            <IconButton label="Switch between light and dark" icon={SunMoon} onPress={switchTheme} />
            <IconButton
              label="Sign out"
              icon={LogOut}
              onPress={() => signOut().catch((error: Error) => toast(error.message, "danger"))}
            />
          </div>
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        {offline && (
          <div className="offline" role="status">
            <WifiOff size={14} aria-hidden /> The server cannot be reached. What you see may be out of date. Trying
            again…
          </div>
        )}
        {children}
      </main>
      <Suspense>{open === "palette" && <CommandPalette onClose={close} />}</Suspense>
      {open === "help" && (
        <Dialog title="Keyboard shortcuts" onClose={close}>
          <Facts rows={SHORTCUTS} />
        </Dialog>
      )}
    </div>
  );
}
