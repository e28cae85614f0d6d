/** Where a run's files come from. Paths are absolute, with links resolved. */
export type Source =
  | { kind: "folder"; path: string }
  /** `path` is the workspace: the repository's `top`, or a folder inside it. */
  | { kind: "git"; path: string; top: string }
  /** `anonymous` is fetched with none of this machine's git settings or credentials. */
  | { kind: "remote"; url: string; ref?: string; anonymous?: true };

export interface WorkspaceSettings {
  /** Globs of ignored files and folders to bring into the copy, beside the usual dependency folders. */
  copy: string[];
  /** Globs of usual secret files that tools and commands may see. */
  visibleSecrets: string[];
}

/** On a shared database: which of the copies on all machines is the run's, and what it last held. */
export interface CopyRecord {
  id: string;
  /** The commit that it was made from. */
  head: string | null;
  /** The hash in `Blobs` of its ChangeSet, as JSON. */
  changes?: string;
  /** Other calls that were changing files just then, so that `changes` may hold part of their work. */
  during?: string[];
  /** Why its latest changes could not be stored. */
  unsaved?: string;
}

export interface WorkspaceSpec {
  runId: string;
  source: Source;
  /**
   * - `read_only`: the user's files as they are, for planning; nothing is copied or written
   * - `isolated`: the run's own copy
   * - `direct`: the user's files, in place
   * - `baseline`: a second copy, of the files as they were when the run first opened its workspace
   */
  mode: "read_only" | "isolated" | "direct" | "baseline";
  settings: WorkspaceSettings;
  copy?: CopyRecord;
}

export interface ResolvedPath {
  /** With links followed: relative to the workspace with `/`, or absolute when `outside`. */
  path: string;
  /** `reserved` is anything in `.git` or `.reeve`, or Reeve's own data. */
  zone: "workspace" | "secret" | "reserved" | "outside";
  /** For a path outside: the file in the workspace that was probably meant. */
  suggestion?: string;
}

/** A file or folder `from` the host, which a sandboxed command sees `at` a path. */
export interface Mount {
  from: string;
  at: string;
  /** `scratch` takes writes and forgets them; a sandbox that cannot do so makes it `read`. */
  access: "read" | "write" | "scratch";
}

/** What a command sees of the workspace. */
export interface CommandView {
  /** In order, parents first. A copy appears at the user's own path, so absolute links resolve to the copy. */
  mounts: Mount[];
  /** Files, by the path that the command sees, which it must not be able to read. */
  masked: string[];
  /** The command's folder in the sandbox. With no sandbox, it runs in the workspace's `root`. */
  cwd: string;
}

export interface Workspace {
  readonly mode: WorkspaceSpec["mode"];
  /** The host folder that holds the workspace's files. */
  readonly root: string;
  /** A folder of the run's own for tools' records, which no command sees. It may not exist yet. */
  readonly stateDir: string;
  /** Takes any path as a model may write it. The file need not exist. */
  resolve(path: string): Promise<ResolvedPath>;
  /** The host path of a resolved path. It is inside `root` whenever `use` is `write`. */
  locate(path: string, use: "read" | "write"): Promise<string>;
  commandView(options: { writable: boolean; sandboxed: boolean }): Promise<CommandView>;
  /** Runs a call that may change files, so that in `direct` mode its changes can be told from the user's. */
  track<T>(work: () => Promise<T>): Promise<T>;
  /** Records every file that is not ignored, and returns an id that is equal for equal contents. */
  snapshot(): Promise<string>;
  changedBetween(from: string, to: string): Promise<string[]>;
  /** Makes these paths what they were in the snapshot, removing those that it lacks. Copies only. */
  restore(snapshot: string, paths: readonly string[]): Promise<void>;
}

export interface FileVersion {
  /** The hash of its bytes in `Blobs`; for a link, of its target. */
  blob: string;
  kind: "file" | "executable" | "link";
}

export interface FileChange {
  /** Relative to the workspace; it starts with `../` elsewhere in the same repository. */
  path: string;
  before: FileVersion | null;
  after: FileVersion | null;
  /** Lines; both are 0 for a binary file. */
  added: number;
  removed: number;
}

/** What a run changed. With `Blobs`, it is all that diff, apply and undo need: the copy can go. */
export interface ChangeSet {
  /** The commit that the source was at, if it had one. */
  head: string | null;
  files: FileChange[];
}

/** What lets a run go on in another data folder. */
export interface SharedCopies {
  /**
   * Leaves here a copy with all of the run's stored changes, rebuilding one that is missing or stale, which gives
   * it a new id. Throws if the source is not here or the changes do not merge.
   */
  attach(spec: WorkspaceSpec, history: { touched: boolean; written: ReadonlySet<string> }): Promise<CopyRecord>;
  /** Stores what is new in the copy, and returns the hash of its ChangeSet. */
  save(spec: WorkspaceSpec, written: readonly string[]): Promise<string>;
  /** From the copy if it is here, and otherwise as last stored. */
  changes(spec: WorkspaceSpec, written: readonly string[]): Promise<ChangeSet>;
}

export interface Workspaces {
  /** Only on a database that several machines can share. */
  readonly shared?: SharedCopies;
  /** Reads only. Throws an `invalid` ReeveError that names a folder or URL which cannot be used. */
  resolveSource(location: string, ref?: string): Promise<Source>;
  /** Makes the workspace on first use, and finds it again after a restart. Cheap to call often. */
  open(spec: WorkspaceSpec): Promise<Workspace>;
  /**
   * The changes since the workspace was first opened, or undefined if it does not exist. Ignored files
   * are dropped, except those in `written` (the paths that file tools wrote) outside dependency folders.
   */
  capture(spec: WorkspaceSpec, written: readonly string[]): Promise<ChangeSet | undefined>;
  /** The runs that have anything on disk. */
  list(): Promise<string[]>;
  remove(runId: string): Promise<void>;
}

/** A repository to push to, and the value of the Authorization header that goes to it alone. */
export interface GitRemote {
  url: string;
  authorization: string;
}

/** Where a source is shared, the likeliest first. */
export interface Upstream {
  urls: string[];
  branches: string[];
}

/** One commit for a remote. The same proposal of the same changes gives the same commit. */
export interface Proposal {
  remote: GitRemote;
  /** A commit that the remote has. */
  parent: string;
  branch: string;
  /** The commits that the branch may already be at. At any other, it is someone else's. */
  replaces: readonly string[];
  message: string;
  at: number;
  beforePush(commit: string): Promise<void>;
}

/**
 * Takes changes to the user. Each method throws a `conflict` ReeveError that names the files which do
 * not merge, and then has changed nothing.
 */
export interface Delivery {
  /** A unified diff in git's format, for reading. */
  diff(changes: ChangeSet): Promise<string>;
  /**
   * Merges the changes with the user's files as they are now, writing nothing. Returns the exact edits
   * to make. Preparing the reverse of those edits undoes them.
   */
  prepare(source: Source, files: readonly FileChange[]): Promise<FileChange[]>;
  /** Makes prepared edits. Safe to call again after a crash: a file that is already `after` is left. */
  write(source: Source, edits: readonly FileChange[]): Promise<void>;
  /** Brings changes into a run's own copy, by the same merge. */
  merge(source: Source, copy: Workspace, files: readonly FileChange[]): Promise<void>;
  /** Commits the changes alone on `head`, as a new branch. Safe to call again. Returns the commit. */
  branch(source: Source, changes: ChangeSet, branch: { name: string; message: string }): Promise<string>;
  /** Removes a branch that is still at `commit` and is not checked out. */
  deleteBranch(source: Source, name: string, commit: string): Promise<void>;
  upstream(source: Source): Promise<Upstream>;
  /** Commits the changes alone and pushes that one commit, which it returns. The source is not changed. */
  push(source: Source, files: readonly FileChange[], proposal: Proposal): Promise<string>;
  /** Removes a remote's branch if it is still at `commit`. */
  deletePushed(remote: GitRemote, branch: string, commit: string): Promise<void>;
  /** The changes alone, as bytes for `git apply` on `head`, binary files included. */
  patch(source: Source, changes: ChangeSet): Promise<Uint8Array>;
}
