import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import type { CodeView } from "../../../src/services/identity/authenticate.ts";
import { request } from "../api/client.ts";
import { queries } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { Form, TextInput } from "../ui/forms.tsx";
import { ErrorNote, Loading } from "../ui/states.tsx";

/** The code is in the fragment, which no server or proxy logs. Opening the link changes nothing until the button is pressed. */
export function SignIn(): ReactNode {
  const [location, navigate] = useLocation();
  const hash = useLocationProperty(() => window.location.hash);
  const code = location === "/sign-in" ? hash.slice(1) : "";
  const [name, setName] = useState("");
  const about = useQuery({
    queryKey: ["code", code],
    queryFn: () => request<CodeView>("POST", "/v1/session/describe", { code }),
    enabled: code !== "",
    refetchOnWindowFocus: false,
  });
  const signIn = useMutation({
    mutationFn: () => request("POST", "/v1/session", { code, name: name || undefined }),
    onSuccess() {
      queries.clear();
      navigate("/", { replace: true });
    },
  });
  const invited = about.data?.kind === "invite";
  const needsName = invited && about.data?.name === undefined;

  return (
    <main className="centered">
      <div className="card stack sign-in">
        <img src="/icon.svg" alt="" width={32} height={32} />
        <h1>{invited ? "Join the team on Reeve" : "Sign in to Reeve"}</h1>
        {about.isLoading && <Loading />}
        {about.error && <ErrorNote error={about.error} />}
        {about.data ? (
          <Form onSubmit={() => signIn.mutate()} error={signIn.error}>
            {about.data.name && (
              <p className="muted">
                You will be {about.data.name}, in {about.data.org.name}.
              </p>
            )}
            {needsName && <TextInput label="Your name" value={name} onChange={setName} isRequired autoFocus />}
            <Button type="submit" variant="primary" isPending={signIn.isPending} autoFocus={!needsName}>
              {invited ? `Join as ${about.data.role}` : "Sign in"}
            </Button>
          </Form>
        ) : (
          <p className="muted">
            Open a sign-in link or an invite. To make a link, run <code>reeve account link</code> on the server, or
            anywhere with your token.
          </p>
        )}
      </div>
    </main>
  );
}
