import type { DomainEvent, Fact, JsonObject, Link, VersionStatus } from '#contracts';
import { place } from '../placement/place.js';
import { evolve } from '../state/evolve.js';
import { INITIAL_STATE, type WorkerState } from '../state/state.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { composePod, revised, sourceOf } from '../versions/recipe.js';
import { initialReplicas } from '../versions/replicas.js';
import type { Worker } from '../versions/worker.js';
import { digestOf } from '../data/digest.js';
import { findWarnings } from '../placement/warnings.js';
import { renderCopy } from './copy.js';
import { renderDeployment } from './deployment.js';
import { deploymentName } from './names.js';
import { renderService } from './service.js';

export interface PreviewInput {
  namespace: string;
  name: string;
  worker: Worker;
  templates: readonly ExaminedTemplate[];
  link: Link;
  bases: { PodTemplate: JsonObject; ServiceTemplate: JsonObject };
  status: VersionStatus;
  /** In place of the computed one. */
  buildID?: string;
  stripTemporalPrefix: boolean;
}

function fold(facts: Fact[], buildID: string): WorkerState {
  const actor = { source: 'slipway', name: null } as const;
  const events = facts.map((fact, index): DomainEvent => ({
    ...fact,
    version: index + 1,
    buildID,
    occurredAt: 0,
    actor,
  }));
  return events.reduce(evolve, INITIAL_STATE);
}

/** What one build of a worker would have in a given status, by the controller's own rules and with no cluster. */
export function preview(input: PreviewInput): { objects: JsonObject[]; warnings: WorkerState['warnings'] } {
  const { namespace, name, worker, templates, link, bases, status, stripTemporalPrefix } = input;
  const computed = sourceOf(worker, templates);
  const { buildID = computed.buildID } = input;
  const { podTemplate, configs } = composePod(name, worker, { ...computed, buildID }, bases.PodTemplate);
  const { settings, service, replicas, drainingReplicas } = worker;
  const recipe = revised({
    deploymentName: deploymentName(name, buildID, () => false),
    sourceHash: computed.sourceHash,
    adoptedHash: null,
    podTemplate: digestOf(podTemplate),
    settings: digestOf(settings),
    link,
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
      { type: 'BuildRecorded', data: { origin: 'created', recipe } },
      { type: 'VersionStatusChanged', data: { from: null, to: status } },
    ],
    buildID,
  );

  const bodyOf = (template: { name: string; kind: string | null }): JsonObject =>
    templates.find(({ facts }) => facts.name === template.name && facts.kind === template.kind)?.body ?? {};
  const build = { namespace, worker: name, buildID, deploymentName: recipe.deploymentName };
  const context = { ...build, temporalNamespace: link.temporalNamespace, stripTemporalPrefix };
  const sizing = {
    status,
    isTarget: status !== 'Draining',
    replicas,
    drainingReplicas,
    autoscaler: 'none',
  } as const;
  return {
    objects: [
      renderDeployment(build, { recipe, podTemplate, settings, replicas: initialReplicas(sizing) }),
      ...(service ? [renderService(build, bases.ServiceTemplate, service)] : []),
      ...place(state)
        .filter(({ verdict }) => verdict === 'apply')
        .map(({ template, templateKind }) =>
          renderCopy(template, bodyOf({ name: template, kind: templateKind }), context),
        ),
    ],
    warnings: findWarnings(state, bodyOf),
  };
}
