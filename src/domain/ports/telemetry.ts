export interface Telemetry {
  close(): Promise<void>;
}
