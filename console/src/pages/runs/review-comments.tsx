import { type ReactNode, useState } from "react";
import type { Line } from "../../diff/parse.ts";
import { Button } from "../../ui/controls.tsx";
import { Form, TextInput } from "../../ui/forms.tsx";

interface LineComment {
  code: string;
  text: string;
  editing: boolean;
}

export interface Review {
  general: string;
  /** By place, as `placeOf` words it. */
  lines: Record<string, LineComment>;
}

export const NO_COMMENTS: Review = { general: "", lines: {} };

export const placeOf = (path: string, { before, after }: Line): string =>
  after === undefined ? `${path}, removed line ${before}` : `${path}, line ${after}`;

export const writtenLines = ({ lines }: Review): [string, LineComment][] =>
  Object.entries(lines).filter(([, { text }]) => text.trim());

/** As the agent reads it. */
export function reviewInWords(review: Review): string {
  const onLines = writtenLines(review).map(([place, { code, text }]) => `${place}:\n> ${code.trim()}\n${text.trim()}`);
  return [review.general.trim(), ...onLines].filter(Boolean).join("\n\n");
}

/** Comments that are not yet sent outlast a change of tab and a reload. */
export function useReview(runId: string): [Review, (review: Review) => void] {
  const key = `review ${runId}`;
  const [review, setReview] = useState<Review>(() => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? NO_COMMENTS);
  const keep = (next: Review): void => {
    sessionStorage.setItem(key, JSON.stringify(next));
    setReview(next);
  };
  return [review, keep];
}

interface Props {
  place: string;
  comment: LineComment;
  onChange(comment: LineComment | undefined): void;
}

export function CommentBox({ place, comment, onChange }: Props): ReactNode {
  const remove = <Button onPress={() => onChange(undefined)}>Remove</Button>;
  if (!comment.editing)
    return (
      <div className="card row">
        <p className="grow prewrap">{comment.text}</p>
        <Button onPress={() => onChange({ ...comment, editing: true })}>Edit</Button>
        {remove}
      </div>
    );
  return (
    <Form onSubmit={() => onChange({ ...comment, editing: false })}>
      <TextInput
        label={`Comment on ${place}`}
        rows={2}
        value={comment.text}
        onChange={(text) => onChange({ ...comment, text })}
        isRequired
        autoFocus
      />
      <div className="row">
        <Button type="submit" variant="primary">
          Keep comment
        </Button>
        {remove}
      </div>
    </Form>
  );
}
