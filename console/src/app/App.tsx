import { type ReactNode, Suspense, useEffect, useMemo, useState } from "react";
import { RouterProvider } from "react-aria-components";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { useRead } from "../api/hooks.ts";
import { Page } from "../ui/layout.tsx";
import { Empty, ErrorNote, Loading, PageBoundary } from "../ui/states.tsx";
import { Toasts } from "../ui/toast.tsx";
import { components } from "./pages.ts";
import { Shell } from "./Shell.tsx";
import { SignIn } from "./SignIn.tsx";
import { type Session, SessionContext } from "./session.ts";

/** No answer at all, or a proxy's in place of the server's. */
const UNREACHABLE = new Set<number | undefined>([0, 502, 503, 504]);

export function App(): ReactNode {
  const [location, navigate] = useLocation();
  return (
    <RouterProvider navigate={navigate}>
      {location === "/sign-in" ? <SignIn /> : <SignedIn />}
      <Toasts />
    </RouterProvider>
  );
}

function SignedIn(): ReactNode {
  const [location] = useLocation();
  // Kept live, so that it also notices a lost connection and an ended session.
  const me = useRead("account.me", {}, { live: true });
  const projects = useRead("projects.list", {});
  const [chosen, setChosen] = useState(() => localStorage.getItem("project"));

  const session = useMemo((): Session | undefined => {
    if (!me.data || !projects.data) return undefined;
    const { scopes } = me.data;
    return {
      me: me.data,
      projects: projects.data,
      project: projects.data.find(({ id }) => id === chosen) ?? projects.data[0],
      chooseProject(id) {
        localStorage.setItem("project", id);
        setChosen(id);
      },
      can: (scope) => scopes.includes(scope),
    };
  }, [me.data, projects.data, chosen]);
  // The newest project comes first, so someone who never chose one would be moved to each that is added.
  useEffect(() => {
    if (chosen === null && session?.project) session.chooseProject(session.project.id);
  }, [chosen, session]);

  if (me.error?.status === 401) return <SignIn />;
  const error = me.error ?? projects.error;
  if (!session)
    return (
      <main className="centered">
        {error ? <ErrorNote error={error} retry={() => window.location.reload()} /> : <Loading />}
      </main>
    );

  return (
    <SessionContext value={session}>
      <Shell offline={UNREACHABLE.has((me.failureReason ?? me.error)?.status)}>
        <PageBoundary key={location.split("/")[1]}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {[...components].map(([path, Component]) => (
                <Route key={path} path={`${path}/:id?`}>
                  {({ id }) => <Component id={id} />}
                </Route>
              ))}
              <Route path="/">
                <Redirect to={session.project ? "/board" : "/start"} replace />
              </Route>
              <Route>
                <Page title="Not found">
                  <Empty title="There is no page here">Check the address, or press Ctrl+K to go anywhere.</Empty>
                </Page>
              </Route>
            </Switch>
          </Suspense>
        </PageBoundary>
      </Shell>
    </SessionContext>
  );
}
