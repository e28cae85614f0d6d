import { useState } from "react";

/** A form's values, and the `value` and `onChange` for each of its fields. */
export function useFields<Values extends object>(
  initial: Values,
): [Values, <Name extends keyof Values>(name: Name) => { value: Values[Name]; onChange(value: Values[Name]): void }] {
  const [values, setValues] = useState(initial);
  return [
    values,
    (name) => ({ value: values[name], onChange: (value) => setValues((before) => ({ ...before, [name]: value })) }),
  ];
}

export function listOf(text: string, separator = ","): string[] {
  return text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

/** The options of a `Choice`, from each value's label. */
export function optionsOf<Id extends string>(labels: Record<Id, string>): { id: Id; label: string }[] {
  return Object.entries<string>(labels).map(([id, label]) => ({ id: id as Id, label }));
}
