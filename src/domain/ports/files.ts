/** The few files that a person names on a command line. Errors name the file, and the line where they can. */
export interface UserFiles {
  /** Reads YAML or JSON and hands it to `parse`, which may throw `InvalidInput`. */
  readDocument<T>(path: string, parse: (value: unknown) => T | Promise<T>): Promise<T>;
  /** Refuses to replace a file that holds anything else. Returns the absolute path. */
  create(path: string, bytes: Uint8Array): Promise<string>;
}
