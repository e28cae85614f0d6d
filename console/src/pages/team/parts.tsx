import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { mayManage } from "../../../../src/domain/identity.ts";
import type { MemberRole } from "../../../../src/domain/request.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Choice } from "../../ui/forms.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { toast } from "../../ui/toast.tsx";
import { Exact } from "../../ui/values.tsx";

/** Null stands for every project. */
export type Reach = readonly string[] | null;

const ROLES: { id: MemberRole; label: string }[] = [
  { id: "viewer", label: "Viewer: only reads" },
  { id: "member", label: "Member: starts and approves work" },
  { id: "admin", label: "Admin: also manages people, policy and tools" },
  { id: "owner", label: "Owner: also manages owners" },
];

export function RoleChoice(props: { value: MemberRole; onChange(role: MemberRole): void }): ReactNode {
  const { me } = useSession();
  return <Choice label="Role" options={ROLES.filter(({ id }) => mayManage(me.role, id))} {...props} />;
}

export function DaysChoice({
  among,
  ...props
}: {
  among: string[];
  value: string;
  onChange(days: string): void;
}): ReactNode {
  return (
    <Choice
      label="Expires in"
      options={among.map((id) => ({ id, label: id === "1" ? "1 day" : `${id} days` }))}
      {...props}
    />
  );
}

export function ReachPicker({ value, onChange }: { value: Reach; onChange(reach: Reach): void }): ReactNode {
  const { projects } = useSession();
  return (
    <div className="stack tight">
      <Check
        label="Every project, future ones too"
        value={value === null}
        onChange={(all) => onChange(all ? null : [])}
      />
      {value &&
        projects.map(({ id, name }) => (
          <Check
            key={id}
            label={name}
            value={value.includes(id)}
            onChange={(on) => onChange(on ? [...value, id] : value.filter((each) => each !== id))}
          />
        ))}
    </div>
  );
}

export function ReachText({ ids }: { ids: Reach }): ReactNode {
  const { projects } = useSession();
  if (ids === null) return "All";
  const names = ids.map((id) => projects.find((project) => project.id === id)?.name ?? id);
  return (
    <span title={names.join(", ")}>{names.length > 2 ? `${names.length} projects` : names.join(", ") || "None"}</span>
  );
}

export function Buttons({
  submit,
  pending,
  onClose,
}: {
  submit: string;
  pending: boolean;
  onClose(): void;
}): ReactNode {
  return (
    <div className="row end">
      <Button onPress={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" isPending={pending}>
        {submit}
      </Button>
    </div>
  );
}

/** Only its hash is stored, so this is the one time that it can be read. */
export function ShownOnce({ title, secret, onClose }: { title: string; secret: string; onClose(): void }): ReactNode {
  // A page that came over plain HTTP has no clipboard.
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(secret).then(
      () => toast("Copied."),
      () => toast("Select it and copy it by hand.", "danger"),
    );
  return (
    <Dialog title={title} onClose={onClose}>
      <p>Copy it now. It is not shown again, and anyone who has it can use it.</p>
      <Exact value={secret} />
      <div className="row end">
        {isSecureContext && (
          <Button icon={Copy} onPress={copy}>
            Copy
          </Button>
        )}
        <Button variant="primary" onPress={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
