export interface McpPort {
  close(): Promise<void>;
}
