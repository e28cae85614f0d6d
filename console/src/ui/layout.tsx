import { Fragment, type ReactNode, useEffect } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  parent?: { title: string; href: string };
  /** Beside the title, such as a status. */
  badge?: ReactNode;
  actions?: ReactNode;
  /** `full` has no padding and does not scroll, for a page that lays out its own panes. */
  width?: "reading" | "wide" | "full";
  children?: ReactNode;
}

export function Page({ title, parent, badge, actions, width = "reading", children }: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Reeve`;
  }, [title]);
  return (
    <>
      <div className="page-head">
        {parent && (
          <Link className="crumb" href={parent.href}>
            {parent.title}
          </Link>
        )}
        <h1 className="truncate">{title}</h1>
        {badge}
        <div className="row grow end wrap">{actions}</div>
      </div>
      <div className="page-body" data-width={width}>
        {width === "full" ? children : <div className="stack loose">{children}</div>}
      </div>
    </>
  );
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="stack tight">
      <div className="row">
        <h2 className="grow">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Names and values. A row with no value is left out. */
export function Facts({ rows }: { rows: readonly (readonly [string, ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {rows
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `main` takes the spare width. `extra` is left out on a phone. */
  kind?: "main" | "number" | "extra";
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string;
  /** Makes the main cell a link, which J and K move between. */
  hrefOf?(row: Row): string;
}

export function Table<Row>({ label, columns, rows, keyOf, hrefOf }: TableProps<Row>): ReactNode {
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} data-kind={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} data-kind={kind}>
                  {kind === "main" && hrefOf ? (
                    <Link href={hrefOf(row)} data-row>
                      {cell(row)}
                    </Link>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
