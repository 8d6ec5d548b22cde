import { type JsonObject, type KubeObject, numberAt, objectAt, objectsAt, stringAt } from '#contracts';
import { MINUTE, SECOND } from '../data/time.js';
import { replicasOf } from '../model/deployment.js';
import { read } from '../model/read.js';
import { deploymentsOf, reached, type Stage, type View } from '../model/stage.js';

/** Why pods do not start. `detail` quotes Kubernetes, which rewords it as it tries again. */
export interface Trouble {
  gist: string;
  detail?: string;
}

const MAX_DETAIL = 500;
const STARTING = ['ContainerCreating', 'PodInitializing'];
const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];

export function containersOf(pod: KubeObject): JsonObject[] {
  return ['initContainerStatuses', 'containerStatuses'].flatMap((list) => objectsAt(pod, 'status', list));
}

function lastExit(container: JsonObject): JsonObject | undefined {
  return objectAt(container, 'state', 'terminated') ?? objectAt(container, 'lastState', 'terminated');
}

export function describeExit(container: JsonObject): string {
  const [code, reason] = [numberAt(lastExit(container), 'exitCode'), stringAt(lastExit(container), 'reason')];
  if (code === undefined) return '';
  return `, last with exit code ${code}${reason && reason !== 'Error' ? ` (${reason})` : ''}`;
}

function quote(said: JsonObject | undefined): string {
  return [stringAt(said, 'reason'), stringAt(said, 'message')].filter(Boolean).join(': ');
}

function troubleOfContainer(container: JsonObject): Trouble | undefined {
  const subject = `container ${stringAt(container, 'name')}`;
  const waiting = objectAt(container, 'state', 'waiting');
  const reason = stringAt(waiting, 'reason') ?? '';
  if (PULL_FAILURES.includes(reason))
    return {
      gist: `${subject} cannot pull its image ${stringAt(container, 'image')}`,
      detail: quote(waiting),
    };
  const hasCrashed = container.ready !== true && (numberAt(lastExit(container), 'exitCode') ?? 0) !== 0;
  if (reason === 'CrashLoopBackOff' || hasCrashed)
    return { gist: `${subject} is in a crash loop (CrashLoopBackOff)${describeExit(container)}` };
  return reason && !STARTING.includes(reason)
    ? { gist: `${subject} cannot start`, detail: quote(waiting) }
    : undefined;
}

function conditionOf(object: KubeObject, type: string, status: 'True' | 'False'): JsonObject | undefined {
  return objectsAt(object, 'status', 'conditions').find((c) => c.type === type && c.status === status);
}

function troubleOfPod(pod: KubeObject): Trouble[] {
  const unscheduled = conditionOf(pod, 'PodScheduled', 'False');
  if (unscheduled) return [{ gist: 'a pod cannot be scheduled', detail: quote(unscheduled) }];
  return containersOf(pod).flatMap((container) => troubleOfContainer(container) ?? []);
}

function troubleOfDeployments(
  deployments: KubeObject[],
  type: string,
  status: 'True' | 'False',
  gist: string,
): Trouble[] {
  const conditions = deployments.map((deployment) => conditionOf(deployment, type, status));
  return conditions.filter(Boolean).map((condition) => ({ gist, detail: quote(condition) }));
}

export function describeTrouble({ gist, detail }: Trouble): string {
  return detail ? `${gist} (${detail.slice(0, MAX_DETAIL).toWellFormed()})` : gist;
}

/** For a build that lacks pods. Gives `null` when nothing is wrong with them, and nothing until they have been read. */
export function* findTrouble(view: View, buildID: string): Stage<Trouble | null | undefined> {
  const deployments = deploymentsOf(view, buildID).filter((deployment) => replicasOf(deployment) > 0);
  if (deployments.length === 0) return null;
  const isOldNews = yield* reached(view.state.latestAt + 2 * MINUTE, view.now);
  const { value: pods } = yield* read(view, { about: 'pods', buildID }, isOldNews ? 'resync' : 2 * SECOND);
  if (!pods) return undefined;
  const { items = [], mountFailure } = 'silent' in pods ? {} : pods;
  const [trouble = null] = [
    ...troubleOfDeployments(deployments, 'ReplicaFailure', 'True', 'Kubernetes refuses to create a pod'),
    ...items.flatMap(troubleOfPod),
    ...(mountFailure ? [{ gist: 'a volume cannot be mounted', detail: mountFailure }] : []),
    ...troubleOfDeployments(deployments, 'Progressing', 'False', 'its Deployment makes no progress'),
  ];
  return trouble;
}
