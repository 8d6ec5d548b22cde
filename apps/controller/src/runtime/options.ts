import type { Mode } from '#contracts';
import type { Address, LogLevel } from '#platform';

/** The injection token of the `ControllerOptions`. */
export const OPTIONS = Symbol('ControllerOptions');

/** The injection token of the `Settings`: the options that the rules need, with the identity resolved. */
export const SETTINGS = Symbol('Settings');

/** The flags of `slipway controller`. Durations are in milliseconds. */
export interface ControllerOptions {
  databaseUrl: string;
  redisUrl: string;
  kubeconfig?: string;
  mode: Mode;
  namespace: string;
  watchNamespaces?: string[];
  allowedKinds: string[];
  controllerIdentity?: string;
  takeOverIdentity: string[];
  officialNamespace: string;
  statusSource: 'temporal' | 'kubernetes';
  maxVersions: number;
  basePodTemplateName: string;
  baseServiceTemplateName: string;
  skipTemplateCreation: boolean;
  templateWaitTimeout: number;
  temporalPollInterval: number;
  temporalResyncInterval: number;
  wakePollInterval: number;
  prometheusUrl?: string;
  wrtHpaMatchLabelsStripTemporalPrefix: boolean;
  metricsBindAddress: Address | false;
  healthProbeBindAddress: Address | false;
  logLevel: LogLevel;
}
