import type { DomainEvent, Fact, JsonObject, TemporalEndpoint, VersionStatus } from '#contracts';
import { digestOf } from '../data/digest.js';
import { DEFAULT_GROUP, revised, toRecorded } from '../model/build-spec.js';
import { SLIPWAY } from '../model/cause.js';
import { evolve } from '../model/evolve.js';
import { deploymentName } from '../model/names.js';
import { INITIAL_STATE, type WorkerState } from '../model/state.js';
import { type ExaminedTemplate, findExamined } from '../model/template.js';
import type { Worker } from '../model/worker.js';
import { place } from '../plan/placement/place.js';
import { findWarnings } from '../plan/placement/warnings.js';
import { initialReplicas } from '../plan/scale/replicas.js';
import { renderCopy } from '../render/copy.js';
import { renderDeployment } from '../render/deployment.js';
import { composePod, sourceOf } from '../render/pod.js';
import { renderService } from '../render/service.js';

export interface PreviewInput {
  namespace: string;
  name: string;
  worker: Worker;
  templates: readonly ExaminedTemplate[];
  endpoint: TemporalEndpoint;
  bases: { PodTemplate: JsonObject; ServiceTemplate: JsonObject };
  status: VersionStatus;
  /** In place of the computed one. */
  buildID?: string;
  stripTemporalPrefix: boolean;
}

function fold(facts: Fact[], buildID: string): WorkerState {
  const events = facts.map((fact, index): DomainEvent => ({
    ...fact,
    version: index + 1,
    buildID,
    occurredAt: 0,
    actor: SLIPWAY,
  }));
  return events.reduce(evolve, INITIAL_STATE);
}

/** What one build of a worker would have in a given status, by the controller's own rules and with no cluster. */
export function preview(input: PreviewInput): { objects: JsonObject[]; warnings: WorkerState['warnings'] } {
  const { namespace, name, worker, templates, endpoint, bases, status, stripTemporalPrefix } = input;
  const computed = sourceOf(worker, templates);
  const { buildID = computed.buildID } = input;
  const { podTemplate, configs } = composePod(name, worker, { ...computed, buildID }, bases.PodTemplate);
  const { settings, service, replicas, drainingReplicas } = worker;
  const deployment = { group: DEFAULT_GROUP, name: deploymentName(name, buildID, () => false) };
  const spec = revised({
    deployments: [{ ...deployment, podTemplate: digestOf(podTemplate), settings: digestOf(settings) }],
    sourceHash: computed.sourceHash,
    adoptedHash: null,
    endpoint,
    configs,
    base: null,
  });
  const state = fold(
    [
      {
        type: 'WorkerObserved',
        data: {
          uid: '',
          generation: 0,
          mode: 'standalone',
          strategy: worker.rollout.strategy,
          replicas,
          drainingReplicas,
        },
      },
      ...templates.map(({ facts }): Fact => ({ type: 'TemplateObserved', data: facts })),
      { type: 'BuildRecorded', data: { origin: 'created', recipe: toRecorded(spec) } },
      { type: 'VersionStatusChanged', data: { from: null, to: status } },
    ],
    buildID,
  );

  const build = { namespace, worker: name, buildID, deploymentName: deployment.name };
  const context = { ...build, temporalNamespace: endpoint.temporalNamespace, stripTemporalPrefix };
  const sizing = {
    status,
    isTarget: status !== 'Draining',
    replicas,
    drainingReplicas,
    autoscaler: 'none',
  } as const;
  return {
    objects: [
      renderDeployment(build, {
        ...deployment,
        spec,
        podTemplate,
        settings,
        replicas: initialReplicas(sizing),
      }),
      ...(service ? [renderService(build, bases.ServiceTemplate, service)] : []),
      ...place(state)
        .filter(({ verdict }) => verdict === 'apply')
        .map(({ template, templateKind }) =>
          renderCopy(template, findExamined(templates, template, templateKind)?.body ?? {}, context),
        ),
    ],
    warnings: findWarnings(state, templates),
  };
}
