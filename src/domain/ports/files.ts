/** A file's text, or why it could not be read. `file` starts with the path that was asked for. */
export type FoundText = { file: string; text: string } | { file: string; problem: string };

export interface DocumentFiles {
  /** Reads YAML or JSON and hands it to `parse`, which may throw `InvalidInput`. */
  readDocument<T>(path: string, parse: (value: unknown) => T | Promise<T>): Promise<T>;
  /** The text of a file in UTF-8, or in the encoding that the person names. */
  readPlain(path: string, encoding?: string): Promise<string>;
  /** Refuses to replace a file that holds anything else. Returns the absolute path. */
  create(path: string, bytes: Uint8Array): Promise<string>;
}

export interface TextFiles {
  /**
   * The file at `path`, or the files under it that `accept` takes, sorted. `accept` gets paths with forward
   * slashes. Dependency folders and .git are skipped, and so are links that lead out of the folder.
   */
  findTexts(path: string, accept: (relativePath: string) => boolean): Promise<FoundText[]>;
  /** Writes all or, if one would replace other content, none. Returns the absolute paths. */
  writeTexts(folder: string, texts: Record<string, string>): Promise<string[]>;
  /**
   * From each folder between the repository's top and `folder`, the start of the first of `names` that it holds.
   * `file` is relative to the top. A link that leaves the repository, or leads to anything but Markdown, is passed over.
   */
  readDownTo(folder: string, names: readonly string[]): Promise<{ file: string; text: string }[]>;
}

/** The few files that a person names on a command line. Errors name the file, and the line where they can. */
export type UserFiles = DocumentFiles & TextFiles;
