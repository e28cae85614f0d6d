import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "./controls.tsx";
import { Message } from "./values.tsx";

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({
  title,
  icon: Icon,
  action,
  children,
}: {
  title: string;
  icon?: LucideIcon;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon size={24} aria-hidden />}
      <h2>{title}</h2>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function ErrorNote({ error, retry }: { error: Error; retry?(): void }): ReactNode {
  return (
    <div className="note" data-tone="danger" role="alert">
      <CircleAlert size={15} aria-hidden />
      <span className="grow prewrap">
        <Message text={error.message} />
      </span>
      {retry && <Button onPress={retry}>Try again</Button>}
    </div>
  );
}

/** Shows a read's result once there is one, and keeps showing it if a later refresh fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data, Error>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorNote error={query.error} retry={() => void query.refetch()} /> : <Loading />;
}

/** A page that throws, or whose script could not be fetched, leaves the rest of the console working. */
export class PageBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <div className="page-body">
        <ErrorNote error={error} retry={() => location.reload()} />
      </div>
    ) : (
      this.props.children
    );
  }
}
