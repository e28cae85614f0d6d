import { type ReactNode, useState } from "react";
import type { Provider } from "../../../../src/domain/ports/setup.ts";
import { useAction } from "../../api/hooks.ts";
import { Button } from "../../ui/controls.tsx";
import { Choice, Form, TextInput } from "../../ui/forms.tsx";

const PROVIDERS: Record<Provider, { label: string; url?: string }> = {
  anthropic: { label: "Anthropic" },
  openai: { label: "OpenAI" },
  google: { label: "Google" },
  ollama: { label: "Ollama", url: "http://127.0.0.1:11434" },
  compatible: { label: "Any server with OpenAI's chat API", url: "http://127.0.0.1:8080/v1" },
};
const OPTIONS = Object.entries(PROVIDERS).map(([id, { label }]) => ({ id: id as Provider, label }));

export function ConnectForm({ onConnected }: { onConnected(): void }): ReactNode {
  const connect = useAction("setup.connect", { inline: true, done: "The model answered, and is connected." });
  const [provider, setProvider] = useState<Provider>("anthropic");
  const [model, setModel] = useState("");
  const [url, setUrl] = useState("");
  const [key, setKey] = useState("");
  const example = PROVIDERS[provider].url;
  const submit = (): void =>
    connect.mutate(
      { provider, model, url: (example && url.trim()) || undefined, key: key.trim() || undefined },
      { onSuccess: onConnected },
    );
  const choose = (next: Provider): void => {
    setProvider(next);
    // One provider's key is never sent to another.
    setKey("");
  };
  return (
    <Form onSubmit={submit} error={connect.error}>
      <Choice label="Provider" options={OPTIONS} value={provider} onChange={choose} />
      <TextInput label="Model" placeholder="The provider's name for it" isRequired value={model} onChange={setModel} />
      {example && (
        <TextInput
          label="URL"
          placeholder={example}
          isRequired={provider === "compatible"}
          value={url}
          onChange={setUrl}
        />
      )}
      <TextInput
        label={example ? "Key, if it needs one" : "Key"}
        hint="Kept in a private file on the server, and never shown again."
        type="password"
        autoComplete="off"
        value={key}
        onChange={setKey}
      />
      <div className="row">
        <Button type="submit" variant="primary" isPending={connect.isPending}>
          {connect.isPending ? "Testing…" : "Test and connect"}
        </Button>
      </div>
    </Form>
  );
}
