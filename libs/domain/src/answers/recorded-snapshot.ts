import {
  controllerReference,
  Kinds,
  type KubeObject,
  objectAt,
  type ObjectMeta,
  type TemplateKind,
  type TypeMeta,
  type VersionStatus,
  type WorkerPath,
} from '#contracts';
import { same } from '../data/digest.js';
import { GROUP_LABEL } from '../model/build-spec.js';
import { NO_EVIDENCE } from '../model/evidence.js';
import { buildLabels } from '../model/names.js';
import { questionKey, type Reading } from '../model/readings.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Template, WorkerState } from '../model/state.js';
import type { ExaminedTemplate } from '../model/template.js';
import { specAnnotations } from '../render/deployment.js';

// The API has the log and no cluster. This is the world as the log last saw it, with nothing left to repair.

export function standIn(type: TypeMeta, metadata: Partial<ObjectMeta> & { name: string }): KubeObject {
  return {
    apiVersion: type.apiVersion,
    kind: type.kind,
    metadata: { uid: '', resourceVersion: '', ...metadata },
  };
}

export function templateObject(
  { kind, name }: { kind: TemplateKind; name: string },
  uid: string,
): KubeObject {
  return standIn(Kinds[kind], { name, uid });
}

function recordedTemplate(
  state: WorkerState,
  template: Template,
  bodies: Snapshot['bodies'],
): ExaminedTemplate {
  const { cause: _cause, ...facts } = template;
  // The log has no update policy, but it has content for each build only where that outlasts an edit.
  const isKept = state.builds.some(({ configs }) => configs.some((config) => config.template === facts.name));
  return {
    object: templateObject(facts, facts.uid),
    facts,
    body: bodies.get(facts.body ?? ''),
    updatePolicy: isKept ? 'NewVersion' : undefined,
    errors: [],
  };
}

function recordedReadings({ builds }: WorkerState): Snapshot['readings'] {
  const readings = new Map<string, Reading>();
  for (const endpoint of builds.flatMap(({ spec }) => spec?.endpoint ?? [])) {
    const here = builds.filter(({ spec }) => same(spec?.endpoint, endpoint));
    const routed = (to: VersionStatus): string | null =>
      here.find(({ status }) => status === to)?.buildID ?? null;
    const routing = { current: routed('Current'), ramping: routed('Ramping'), percentage: 0 };
    const versions = here.flatMap(({ buildID, status }) =>
      status && status !== 'NotRegistered' ? [{ buildID, status }] : [],
    );
    const value = { routing, versions, manager: '', lastModifier: '', conflictToken: '' };
    readings.set(questionKey({ about: 'deployment', endpoint }), { value, askedAt: 0 });
  }
  return readings;
}

/** The worker has no spec, since the log keeps none: `reconcile` then serves the builds that there are, and makes no other. */
export function recordedSnapshot(
  { namespace, name }: WorkerPath,
  state: WorkerState,
  bodies: Snapshot['bodies'],
  stripTemporalPrefix: boolean,
): Snapshot {
  const worker = standIn(Kinds.WorkerDeployment, { name, uid: state.worker?.uid });
  const deployments = state.builds.flatMap(({ buildID, spec, asleep }) =>
    (spec?.deployments ?? []).map((deployment) => ({
      spec: { replicas: asleep ? 0 : 1 },
      ...standIn(Kinds.Deployment, {
        name: deployment.name,
        labels: { ...buildLabels(name, buildID), [GROUP_LABEL]: deployment.group },
        annotations: spec ? specAnnotations(spec) : undefined,
        ownerReferences: [controllerReference(worker)],
      }),
    })),
  );
  const copies = state.copies.map(({ resource, body, written }) => {
    const applied = bodies.get(body);
    return {
      ...applied,
      ...standIn(resource, { ...objectAt(applied, 'metadata'), name: resource.name, uid: written.uid }),
    };
  });
  return {
    namespace,
    name,
    settings: {
      mode: state.worker?.mode ?? 'standalone',
      statusSource: 'temporal',
      namespace,
      identity: '',
      takeOver: [],
      maxVersions: Infinity,
      allowedKinds: [],
      stripTemporalPrefix,
      baseNames: { PodTemplate: '', ServiceTemplate: '' },
      createsBases: false,
    },
    worker,
    templates: state.templates.map((template) => recordedTemplate(state, template, bodies)),
    commands: [],
    deployments,
    copies,
    unwatchedKinds: [],
    takenNames: [],
    kedaAutoscalers: [],
    connection: {},
    bases: {},
    bodies,
    readings: recordedReadings(state),
    evidence: NO_EVIDENCE,
    figures: [],
    attempts: [],
  };
}
