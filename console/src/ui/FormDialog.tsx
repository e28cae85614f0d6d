import type { ReactNode } from "react";
import { Button } from "./controls.tsx";
import { Form } from "./forms.tsx";
import { Dialog } from "./overlays.tsx";

interface Props {
  title: string;
  submit: string;
  /** The action that `onSubmit` starts. */
  saving: { isPending: boolean; error: Error | null };
  onSubmit(): void;
  onClose(): void;
  children: ReactNode;
}

export function FormDialog({ title, submit, saving, onSubmit, onClose, children }: Props): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={() => saving.isPending || onSubmit()} error={saving.error}>
        {children}
        <div className="row end">
          <Button onPress={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" isPending={saving.isPending}>
            {submit}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
