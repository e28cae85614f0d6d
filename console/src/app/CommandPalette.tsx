import { type ReactNode, useDeferredValue, useState } from "react";
import { Autocomplete, Dialog, Input, Menu, MenuItem, Modal, ModalOverlay, TextField } from "react-aria-components";
import { useLocation } from "wouter";
import { useRead } from "../api/hooks.ts";
import { links } from "./links.ts";
import { PAGES } from "./pages.ts";
import { useSession } from "./session.ts";

const RECENT = { limit: 50 };
const MAX_SHOWN = 12;

export default function CommandPalette({ onClose }: { onClose(): void }): ReactNode {
  const { can, project, projects } = useSession();
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const text = useDeferredValue(typed.trim());
  const items =
    useRead("items.list", text && project ? { project: project.id, text, limit: 6 } : null, { keepPrevious: true })
      .data ?? [];
  const runs = useRead("runs.list", RECENT).data ?? [];
  const plans = useRead("plans.list", RECENT).data ?? [];

  const matches = ({ id, label }: { id: string; label: string }): boolean =>
    `${label} ${id}`.toLowerCase().includes(typed.trim().toLowerCase());
  const places = [
    ...(can("work") ? [{ id: links.newItem, label: "Create a work item", kind: "C" }] : []),
    ...PAGES.map(({ path, title }) => ({ id: path, label: title, kind: "Page" })),
    ...plans.map(({ id, summary }) => ({ id: links.plan(id), label: summary, kind: "Plan" })),
    ...runs.map(({ id, task }) => ({ id: links.run(id), label: task, kind: "Run" })),
  ].filter(matches);
  // The server matched these, perhaps by their descriptions.
  if (text)
    places.push(...items.map(({ id, title }) => ({ id: links.item(id), label: `${id} ${title}`, kind: "Item" })));
  const itemId = text.toUpperCase();
  if (projects.some(({ key }) => itemId.replace(/\d+$/, "#") === `${key}-#`) && !items.some(({ id }) => id === itemId))
    places.unshift({ id: links.item(itemId), label: `Open ${itemId}`, kind: "Item" });

  return (
    <ModalOverlay className="overlay" isOpen isDismissable onOpenChange={onClose}>
      <Modal className="dialog palette">
        <Dialog aria-label="Go to anything">
          <Autocomplete inputValue={typed} onInputChange={setTyped}>
            <TextField aria-label="Page, item, plan or run" autoFocus>
              <Input placeholder="Go to a page, item, plan or run…" />
            </TextField>
            <Menu
              className="menu"
              items={places.slice(0, MAX_SHOWN)}
              renderEmptyState={() => <p className="muted">Nothing matches.</p>}
              onAction={(href) => {
                onClose();
                navigate(String(href));
              }}
            >
              {({ label, kind }) => (
                <MenuItem textValue={label}>
                  <span className="grow truncate">{label}</span>
                  <span className="muted">{kind}</span>
                </MenuItem>
              )}
            </Menu>
          </Autocomplete>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
