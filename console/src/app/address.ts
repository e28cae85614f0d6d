import { useSearchParams } from "wouter";

/** A tab or filter that lives in the address, so that a reload keeps it. The usual value is left out. */
export function useParam<Value extends string = string>(
  name: string,
  /** The values that it may take, the usual one first. Without them it is any text, usually empty. */
  allowed?: readonly Value[],
): [Value, (value: Value) => void] {
  const [params, setParams] = useSearchParams();
  const usual = allowed?.[0] ?? "";
  const given = params.get(name) ?? usual;
  const set = (value: Value): void => {
    const next = new URLSearchParams(location.search);
    if (value === usual) next.delete(name);
    else next.set(name, value);
    setParams(next, { replace: true });
  };
  return [(!allowed || allowed.includes(given as Value) ? given : usual) as Value, set];
}

/** Whether the address has a bare flag, such as `?new`. */
export function useFlag(name: string): [boolean, (on: boolean) => void] {
  const [params, setParams] = useSearchParams();
  const set = (on: boolean): void => {
    const next = new URLSearchParams(location.search);
    if (on) next.set(name, "");
    else next.delete(name);
    setParams(next, { replace: true });
  };
  return [params.has(name), set];
}
