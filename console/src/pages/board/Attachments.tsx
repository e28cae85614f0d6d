import { Paperclip, Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FileTrigger } from "react-aria-components";
import { type Attachment, MAX_ATTACHMENT_BYTES } from "../../../../src/domain/chat.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { IconButton } from "../../ui/controls.tsx";
import { Section } from "../../ui/layout.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";

export function Attachments({ item }: { item: string }): ReactNode {
  const { can, me } = useSession();
  const query = useRead("attachments.list", { item });
  const add = useAction("attachments.add");
  const remove = useAction("attachments.delete", { inline: true });
  const [removing, setRemoving] = useState<Attachment>();

  function upload(file: File): void {
    const { name, size } = file;
    if (size > MAX_ATTACHMENT_BYTES) {
      toast(`${name} is too large: an attachment may be ${MAX_ATTACHMENT_BYTES / 1024 ** 2} MB.`, "danger");
      return;
    }
    const reader = new FileReader();
    reader.onload = () => add.mutate({ item, name, base64: String(reader.result).replace(/^.*,/, "") });
    reader.onerror = () => toast(`${name} could not be read.`, "danger");
    reader.readAsDataURL(file);
  }

  const picker = (
    <FileTrigger allowsMultiple onSelect={(files) => Array.from(files ?? []).forEach(upload)}>
      <IconButton label="Attach a file" icon={Plus} isPending={add.isPending} />
    </FileTrigger>
  );
  const row = (file: Attachment): ReactNode => (
    <li key={file.id} className="row">
      <Paperclip size={14} className="muted" aria-hidden />
      <a className="grow truncate" href={`/v1/attachments/${file.id}/content`} download={file.name}>
        {file.name}
      </a>
      <span className="muted nowrap">{Math.ceil(file.bytes / 1024).toLocaleString()} kB</span>
      {can("work") && (file.createdBy === me.id || can("admin")) && (
        <IconButton label={`Delete ${file.name}`} icon={X} onPress={() => setRemoving(file)} />
      )}
    </li>
  );

  return (
    <Section title="Attachments" actions={can("work") && picker}>
      <Loaded query={query}>
        {(files) =>
          files.length > 0 ? <ul className="item-links">{files.map(row)}</ul> : <p className="muted">No files.</p>
        }
      </Loaded>
      {removing && (
        <Prompt
          title={`Delete ${removing.name}?`}
          submit="Delete"
          danger
          onSubmit={() => remove.mutateAsync({ id: removing.id })}
          onClose={() => setRemoving(undefined)}
        />
      )}
    </Section>
  );
}
