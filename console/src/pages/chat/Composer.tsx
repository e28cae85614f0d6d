import { Paperclip, SendHorizontal, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { FileTrigger } from "react-aria-components";
import { type Attachment, type Conversation, MAX_ATTACHMENT_BYTES } from "../../../../src/domain/chat.ts";
import { CHAT_PRESETS } from "../../../../src/domain/chat-routing.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button, IconButton } from "../../ui/controls.tsx";
import { Choice } from "../../ui/forms.tsx";
import { ErrorNote } from "../../ui/states.tsx";

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    if (file.size > MAX_ATTACHMENT_BYTES)
      throw new Error(`${file.name} is too large: an attachment may be ${MAX_ATTACHMENT_BYTES / 1024 ** 2} MB.`);
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,/, ""));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

/** Kept for the tab's life, so that following a card's link does not lose it. */
function useDraft(conversation: string): [string, (text: string) => void] {
  const key = `draft:${conversation}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? "");
  const keep = (next: string): void => {
    setText(next);
    sessionStorage.setItem(key, next);
  };
  return [text, keep];
}

export function Composer({
  conversation: { id, kind },
  onSent,
}: {
  conversation: Conversation;
  onSent(): void;
}): ReactNode {
  const { projects } = useSession();
  const send = useAction("chat.send", { inline: true });
  const add = useAction("attachments.add", { inline: true });
  const erase = useAction("attachments.delete");
  const [text, setText] = useDraft(id);
  const [files, setFiles] = useState<Attachment[]>([]);
  const [about, setAbout] = useState("any");
  const [error, setError] = useState<Error | null>(null);
  /** The highlighted preset, or null once the list has been dismissed. */
  const [place, setPlace] = useState<number | null>(0);
  const box = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const presets =
    place !== null && /^\/\S*$/.test(text) ? CHAT_PRESETS.filter(({ preset }) => preset.startsWith(text)) : [];
  const highlighted = presets[place ?? 0];

  function type(next: string): void {
    setText(next);
    setPlace(0);
  }

  async function attach(picked: Iterable<File>): Promise<void> {
    setError(null);
    for (const file of [...picked]) {
      const added = await add.mutateAsync({ conversation: id, name: file.name, base64: await base64Of(file) });
      setFiles((before) => [...before, added]);
    }
  }

  function detach(file: Attachment): void {
    setFiles(files.filter((other) => other !== file));
    erase.mutate({ id: file.id });
  }

  function submit(): void {
    if (text.trim() === "" || send.isPending || add.isPending) return;
    const message = {
      id,
      text,
      attachments: files.map((file) => file.id),
      project: about === "any" ? undefined : about,
    };
    setError(null);
    type("");
    setFiles([]);
    onSent();
    send.mutateAsync(message).catch((refusal: Error) => {
      setError(refusal);
      setText([text, box.current?.value].filter(Boolean).join("\n"));
      setFiles((since) => [...files, ...since]);
    });
  }

  function onKey(event: KeyboardEvent): void {
    const { key, shiftKey, nativeEvent } = event;
    if (nativeEvent.isComposing || shiftKey) return;
    const step = Number(key === "ArrowDown") - Number(key === "ArrowUp");
    if (highlighted && step !== 0) setPlace(((place ?? 0) + step + presets.length) % presets.length);
    else if (highlighted && (key === "Enter" || key === "Tab")) type(`${highlighted.preset} `);
    else if (highlighted && key === "Escape") setPlace(null);
    else if (key === "Enter") submit();
    else return;
    event.preventDefault();
  }

  return (
    <div className="composer card stack tight">
      {highlighted && (
        <div className="composer-presets popover menu" role="listbox" aria-label="Presets" id={listId}>
          {presets.map(({ preset, hint }) => (
            <div
              key={preset}
              id={listId + preset}
              role="option"
              tabIndex={-1}
              aria-selected={preset === highlighted.preset}
              onMouseDown={(event) => {
                // The focus stays in the message.
                event.preventDefault();
                type(`${preset} `);
              }}
            >
              <strong>{preset}</strong> <span className="muted">{hint}</span>
            </div>
          ))}
        </div>
      )}
      {error && <ErrorNote error={error} />}
      <textarea
        ref={box}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={highlighted && listId}
        aria-activedescendant={highlighted && listId + highlighted.preset}
        placeholder="Ask, or say what you want done. Type / for presets."
        value={text}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKey}
        onPaste={(event) => attach(event.clipboardData.files).catch(setError)}
      />
      <div className="row wrap">
        <FileTrigger allowsMultiple onSelect={(picked) => attach(picked ?? []).catch(setError)}>
          <IconButton label="Attach files" icon={Paperclip} isPending={add.isPending} />
        </FileTrigger>
        {kind === "global" && projects.length > 1 && (
          <Choice
            label="About"
            hideLabel
            value={about}
            onChange={setAbout}
            options={[
              { id: "any", label: "Any project" },
              ...projects.map((each) => ({ id: each.id, label: each.name })),
            ]}
          />
        )}
        {files.map((file) => (
          <Button key={file.id} icon={X} aria-label={`Remove ${file.name}`} onPress={() => detach(file)}>
            {file.name.slice(0, 30)}
          </Button>
        ))}
        <span className="grow" />
        <Button
          variant="primary"
          icon={SendHorizontal}
          isDisabled={text.trim() === ""}
          isPending={send.isPending}
          onPress={submit}
        >
          Send
        </Button>
      </div>
    </div>
  );
}
