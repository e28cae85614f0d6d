import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import {
  Form as AriaForm,
  Button,
  FieldError,
  Input,
  Label,
  ListBox,
  ListBoxItem,
  Popover,
  SearchField,
  Select,
  SelectValue,
  Text,
  TextArea,
  TextField,
  type TextFieldProps,
} from "react-aria-components";
import { ErrorNote } from "./states.tsx";

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** Its fields are the caller's state, so a failed save keeps what was typed. */
export function Form({
  onSubmit,
  error,
  children,
}: {
  onSubmit(): void;
  error?: Error | null;
  children: ReactNode;
}): ReactNode {
  return (
    <AriaForm
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
      {error && (
        <div ref={bringIntoView}>
          <ErrorNote error={error} />
        </div>
      )}
    </AriaForm>
  );
}

interface Labelled {
  label: string;
  hideLabel?: boolean;
}

type TextInputProps = TextFieldProps &
  Labelled & { hint?: string; placeholder?: string; rows?: number; mono?: boolean };

export function TextInput({ label, hideLabel, hint, placeholder, rows, mono, ...props }: TextInputProps): ReactNode {
  const className = mono ? "input mono" : "input";
  return (
    <TextField className="field" {...props}>
      <Label className={hideLabel ? "visually-hidden" : undefined}>{label}</Label>
      {rows ? (
        <TextArea
          className={className}
          rows={rows}
          placeholder={placeholder}
          onKeyDown={(event) =>
            event.key === "Enter" && (event.metaKey || event.ctrlKey) && event.currentTarget.form?.requestSubmit()
          }
        />
      ) : (
        <Input className={className} placeholder={placeholder} />
      )}
      {hint && (
        <Text slot="description" className="muted">
          {hint}
        </Text>
      )}
      <FieldError className="field-error" />
    </TextField>
  );
}

/** The `/` key goes to the page's first one. */
export function SearchInput({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  return (
    <SearchField className="field search" aria-label={label} value={value} onChange={onChange}>
      <Input className="input" placeholder={label} />
    </SearchField>
  );
}

interface ChoiceProps<Id extends string> extends Labelled {
  options: readonly { id: Id; label: string }[];
  value: Id;
  onChange(id: Id): void;
  isDisabled?: boolean;
}

export function Choice<Id extends string>({
  label,
  hideLabel,
  options,
  value,
  onChange,
  isDisabled,
}: ChoiceProps<Id>): ReactNode {
  return (
    <Select
      className="field"
      selectedKey={value}
      onSelectionChange={(id) => onChange(id as Id)}
      isDisabled={isDisabled}
    >
      <Label className={hideLabel ? "visually-hidden" : undefined}>{label}</Label>
      <Button className="input select">
        <SelectValue className="grow truncate" />
        <ChevronDown size={14} aria-hidden />
      </Button>
      <Popover className="popover">
        <ListBox className="menu" items={options}>
          {(option) => <ListBoxItem>{option.label}</ListBoxItem>}
        </ListBox>
      </Popover>
    </Select>
  );
}

const ANY = "any";

/** A choice that narrows a list. Its value is empty while it narrows nothing. */
export function FilterChoice({
  any,
  options,
  value,
  onChange,
  ...labelled
}: ChoiceProps<string> & { any: string }): ReactNode {
  return (
    <Choice
      {...labelled}
      options={[{ id: ANY, label: any }, ...options]}
      value={value || ANY}
      onChange={(id) => onChange(id === ANY ? "" : id)}
    />
  );
}

export function Check({
  label,
  value,
  onChange,
}: {
  label: ReactNode;
  value: boolean;
  onChange(value: boolean): void;
}): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      <span>{label}</span>
    </label>
  );
}
