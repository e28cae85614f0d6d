import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { Button, IconButton } from "./controls.tsx";
import { Form, TextInput } from "./forms.tsx";

interface DialogProps {
  title: ReactNode;
  onClose(): void;
  /** A drawer comes in from the side, at full height. */
  shape?: "dialog" | "drawer";
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, shape = "dialog", children }: DialogProps): ReactNode {
  return (
    <ModalOverlay className="overlay" isOpen isDismissable={shape === "drawer"} onOpenChange={onClose}>
      <Modal className={shape}>
        <AriaDialog className="stack">
          <div className="row">
            <Heading slot="title" level={2} className="grow">
              {title}
            </Heading>
            <IconButton label="Close" icon={X} onPress={onClose} />
          </div>
          {children}
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}

interface PromptProps {
  title: string;
  /** Without it, the dialog only asks for confirmation. */
  field?: { label: string; optional?: boolean };
  submit: string;
  danger?: boolean;
  /** The dialog closes when this resolves. If it rejects, the error is shown and the text is kept. */
  onSubmit(text: string): Promise<unknown>;
  onClose(): void;
  children?: ReactNode;
}

export function Prompt({ title, field, submit, danger, onSubmit, onClose, children }: PromptProps): ReactNode {
  const [text, setText] = useState("");
  const [state, setState] = useState<Error | "pending" | null>(null);
  const send = (): void => {
    setState("pending");
    onSubmit(text).then(onClose, setState);
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={send} error={state instanceof Error ? state : null}>
        {children}
        {field && (
          <TextInput
            label={field.label}
            value={text}
            onChange={setText}
            rows={4}
            isRequired={!field.optional}
            autoFocus
          />
        )}
        <div className="row end">
          <Button onPress={onClose}>Back</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} isPending={state === "pending"}>
            {submit}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
