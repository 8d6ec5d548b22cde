import { DEFAULT_ALLOWED_KINDS, type KubeObject } from '#contracts';
import { type ConfigMapLookup, examineTemplates } from '#templates';
import { NO_EVIDENCE } from '../model/evidence.js';
import { bodiesOf, type Settings, type Snapshot } from '../model/snapshot.js';
import type { WorkerState } from '../model/state.js';

export const SETTINGS: Settings = {
  mode: 'standalone',
  statusSource: 'temporal',
  namespace: 'slipway-system',
  identity: 'slipway',
  takeOver: [],
  maxVersions: 75,
  allowedKinds: DEFAULT_ALLOWED_KINDS,
  stripTemporalPrefix: false,
  baseNames: { PodTemplate: 'base', ServiceTemplate: 'base' },
  createsBases: false,
};

type Parts = Omit<Partial<Snapshot>, 'templates'> & { templates: KubeObject[]; configMap?: ConfigMapLookup };

/** As the controller takes it: of the stored `bodies`, it has only those that `bodiesOf` names. */
export function snapshotOf(state: WorkerState, { configMap = () => null, ...parts }: Parts): Snapshot {
  const environment = {
    allowedKinds: SETTINGS.allowedKinds,
    support: () => ({ state: 'ready' }) as const,
    configMap,
  };
  return {
    namespace: 'shop',
    name: 'orders',
    settings: SETTINGS,
    worker: undefined,
    commands: [],
    deployments: [],
    copies: [],
    unwatchedKinds: [],
    takenNames: [],
    kedaAutoscalers: [],
    connection: {},
    bases: {},
    readings: new Map(),
    evidence: NO_EVIDENCE,
    figures: [],
    attempts: [],
    ...parts,
    templates: examineTemplates(
      parts.templates,
      environment,
      state.templates.map(({ uid }) => uid),
    ),
    bodies: new Map(bodiesOf(state).map((digest) => [digest, parts.bodies!.get(digest)!])),
  };
}
