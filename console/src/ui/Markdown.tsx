import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

const PLUGINS = [remarkGfm];

// Loading an image would tell its host what the page holds, so one is shown as its address.
const COMPONENTS: Components = {
  img: ({ alt, src }) => (
    <span className="muted">
      [image: {alt || "untitled"}, {String(src)}]
    </span>
  ),
  a: ({ href, children }) => (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ),
  h1: "h3",
  h2: "h3",
};

/** For text from people, models and tools. HTML in it stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
