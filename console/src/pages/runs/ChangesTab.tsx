import { FileDiff as FileDiffIcon, TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { isActive } from "../../../../src/domain/execution-control.ts";
import { plural } from "../../../../src/domain/text.ts";
import type { ChangedFile, DiffView, RunView } from "../../../../src/domain/views.ts";
import { useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { FileDiff, LineCounts } from "../../diff/FileDiff.tsx";
import { type Line, parseDiff } from "../../diff/parse.ts";
import { Button } from "../../ui/controls.tsx";
import { Check } from "../../ui/forms.tsx";
import { Section } from "../../ui/layout.tsx";
import { Empty, ErrorNote, Loading } from "../../ui/states.tsx";
import { Codes } from "../inbox/call-parts.tsx";
import { Checks } from "./Checks.tsx";
import { Delivered, Delivery } from "./Delivery.tsx";
import { AnotherPass } from "./Feedback.tsx";
import { CommentBox, placeOf, type Review, useReview } from "./review-comments.tsx";

const FILES_OPEN = 25;
const PAGE = 200;

interface FilesProps {
  files: ChangedFile[];
  diff: string;
  /** Absent when the reader cannot send comments. */
  review?: Review;
  onReview(review: Review): void;
}

function Files({ files, diff, review, onReview }: FilesProps): ReactNode {
  const patches = useMemo(() => parseDiff(diff), [diff]);
  const [limit, setLimit] = useState(PAGE);

  function setComment(place: string, comment: Review["lines"][string] | undefined): void {
    if (!review) return;
    const { [place]: _, ...others } = review.lines;
    onReview({ ...review, lines: comment ? { ...others, [place]: comment } : others });
  }
  function begin(path: string, line: Line): void {
    const place = placeOf(path, line);
    setComment(place, { text: review?.lines[place]?.text ?? "", code: line.text, editing: true });
  }
  function commentOn(place: string): ReactNode {
    const comment = review?.lines[place];
    return comment && <CommentBox place={place} comment={comment} onChange={(next) => setComment(place, next)} />;
  }

  return (
    <>
      {files.slice(0, limit).map((file, index) => (
        <FileDiff
          key={file.path}
          file={file}
          patch={patches.get(file.path)}
          startClosed={index >= FILES_OPEN}
          onComment={review && ((line) => begin(file.path, line))}
          below={(line) => commentOn(placeOf(file.path, line))}
        />
      ))}
      {files.length > limit && (
        <Button onPress={() => setLimit(limit + PAGE)}>Show more of {files.length} files</Button>
      )}
    </>
  );
}

function Changes({ run, view: { files, diff, outsideDiff } }: { run: RunView; view: DiffView }): ReactNode {
  const { can } = useSession();
  const [review, setReview] = useReview(run.id);
  const [all, setAll] = useState(false);
  const mayComment = run.revisable && can("decide");
  const commenting = { review: mayComment ? review : undefined, onReview: setReview };
  const outside = files.filter(({ granted }) => !granted);
  const suspect = files.filter(({ affectsChecks }) => affectsChecks).map(({ path }) => path);
  const sum = (side: "added" | "removed"): number => files.reduce((total, file) => total + file[side], 0);

  return (
    <div className="stack">
      <Delivery run={run} files={files} all={all}>
        <div className="row wrap changes-summary">
          <strong>{plural(files.length, "file")} changed</strong>
          <LineCounts added={sum("added")} removed={sum("removed")} />
          {outside.length > 0 && <span className="muted">{outside.length} outside the grant</span>}
          {isActive(run.status) && <span className="muted">So far: the run has not ended.</span>}
          {mayComment && <span className="muted">Press a line's number to comment.</span>}
        </div>
        {mayComment && <AnotherPass id={run.id} review={review} onChange={setReview} />}
      </Delivery>
      <Delivered run={run} />
      <Checks checks={run.checks} />
      {suspect.length > 0 && (
        <div className="note" data-tone="warning">
          <TriangleAlert size={15} aria-hidden />
          <span className="grow">
            These changes could make a check pass without the work being done: <Codes values={suspect} />
          </span>
        </div>
      )}
      <Files files={files.filter(({ granted }) => granted)} diff={diff} {...commenting} />
      {outside.length > 0 && (
        <Section title="Outside the grant">
          {run.actions.includes("apply") ? (
            <Check
              label="Include these too. The plan did not cover them, so they are otherwise left out."
              value={all}
              onChange={setAll}
            />
          ) : (
            <p className="muted">The plan did not cover these.</p>
          )}
          <Files files={outside} diff={outsideDiff} {...commenting} />
        </Section>
      )}
    </div>
  );
}

export default function ChangesTab({ run }: { run: RunView }): ReactNode {
  const { data, error, isFetchedAfterMount, refetch } = useRead("runs.diff", { id: run.id });
  // Another pass adds phases, even one so quick that the status was never seen to change.
  const progress = `${run.status} ${run.phases.length}`;
  const readAt = useRef(progress);
  useEffect(() => {
    if (readAt.current !== progress) void refetch();
    readAt.current = progress;
  }, [progress, refetch]);

  if (error && !data) return <ErrorNote error={error} retry={() => void refetch()} />;
  // A diff kept from before another pass must not stand above the button that applies the new one.
  if (!data || !isFetchedAfterMount) return <Loading />;
  if (data.files.length > 0) return <Changes run={run} view={data} />;
  return (
    <Empty title={isActive(run.status) ? "No changes yet" : "No files changed"} icon={FileDiffIcon}>
      {isActive(run.status) ? "They will be here when the run ends." : "What it did is in its timeline."}
    </Empty>
  );
}
