import type { Address, LogLevel } from '#platform';

/** The flags of `slipway api`. Durations are in milliseconds. */
export interface ApiOptions {
  databaseUrl: string;
  kubeconfig?: string;
  listen: Address;
  auth: 'kubernetes' | 'none';
  allowCommands: boolean;
  authCacheTtl: number;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  /** Requests a second from one address. */
  rateLimit: number;
  maxBodyBytes: number;
  sendTimeout: number;
  allowedKinds: readonly string[];
  wrtHpaMatchLabelsStripTemporalPrefix: boolean;
  logLevel: LogLevel;
}

/** The injection token of the `ApiOptions`. */
export const OPTIONS = Symbol('ApiOptions');
