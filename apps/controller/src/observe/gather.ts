import { Kinds, Labels, parseKey, type TypeMeta, valueAt } from '#contracts';
import {
  answerFromStatus,
  type AnswerTo,
  type Decision,
  isOrphan,
  type Observation,
  type Question,
  type Settings,
  type WorkerState,
} from '#domain';
import type { Bodies } from '#store';
import type { Cluster } from '../cluster/cluster.js';
import { NotYet } from '../cluster/not-yet.js';
import type { Objects } from './catch-up.js';
import type { Inquiry } from './inquiry.js';

export interface Senses {
  cluster: Cluster;
  bodies: Bodies;
  settings: Settings;
  /** Absent for a companion that reads statuses from the worker's own. */
  inquiry: Inquiry | undefined;
}

/** Runs a decision on one observation, and afterwards lets go of whatever it no longer looked at. */
export function withObservation(
  { cluster, bodies, settings, inquiry }: Senses,
  key: string,
  state: WorkerState,
  objects: Objects,
  decide: (observation: Observation) => Decision,
): Decision {
  const { namespace, name } = parseKey(key);
  const sources = new Set<string>();
  const types: TypeMeta[] = [];
  const support: Observation['support'] = (type) => {
    types.push(type);
    return cluster.copies.support(type, key, namespace);
  };
  const reported = <Q extends Question>(question: Q): AnswerTo<Q> =>
    answerFromStatus(objects.worker, question) as AnswerTo<Q>;

  // These kinds need not be allowed ones, so nothing else has started their watches.
  const hasService =
    settings.mode === 'standalone' && valueAt(objects.worker, 'spec', 'service') !== undefined;
  for (const type of [
    ...state.copies.map(({ resource }) => resource),
    ...(hasService ? [Kinds.Service] : []),
  ])
    support(type);

  inquiry?.begin();
  const result = decide({
    ...objects,
    // A watch may have started since the objects were read. An orphan counts only beside the owners read for it.
    copies: cluster.copies.of(key).filter((copy) => !isOrphan(copy) || objects.copies.includes(copy)),
    namespace,
    name,
    settings,
    support,
    isAnothersDeployment: (other) =>
      (cluster.deployments.get(namespace, other)?.metadata.labels?.[Labels.worker] ?? name) !== name,
    kedaAutoscalers: (deployment) => cluster.kedaAutoscalers(namespace, deployment),
    connection: (ref) => cluster.connection(namespace, ref),
    base: (kind) => cluster.base(kind),
    configMap: (source) => {
      sources.add(source);
      return cluster.sources.get(namespace, source, key);
    },
    body: (digest) => {
      const body = bodies.cached(digest);
      if (!body) throw new NotYet(bodies.load([digest]));
      return body;
    },
    ask: (question, freshness) => (inquiry ? inquiry.ask(question, freshness) : reported(question)),
    peek: (question, freshness) => (inquiry ? inquiry.peek(question, freshness) : reported(question)),
  });
  inquiry?.finish(result.cleared.length > 0);
  cluster.sources.retain(key, namespace, sources);
  cluster.copies.retain(key, types);
  return result;
}
