export interface Address {
  /** Absent for every interface. */
  host?: string;
  port: number;
}

/** What `slipway controller` and `slipway api` start. */
export interface RunningService {
  /** Rejects when the service cannot go on. */
  failure: Promise<never>;
  stop(): Promise<void>;
}
