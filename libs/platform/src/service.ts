export interface Address {
  /** Absent for every interface. */
  host?: string;
  port: number;
}

/** What `slipway controller` and `slipway api` start. */
export interface RunningService {
  stop(): Promise<void>;
}
