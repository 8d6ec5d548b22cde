import type { RecordedSpec, TemporalEndpoint } from '#contracts';
import { digestOf } from '../data/digest.js';

export const DEFAULT_GROUP = 'default';
export const GROUP_LABEL = 'temporal.io/worker-group';

/** One of a build's Deployments. `podTemplate` and `settings` are digests of bodies. */
export interface DeploymentSpec extends Pick<RecordedSpec, 'podTemplate' | 'settings'> {
  group: string;
  name: string;
}

/** Everything that a build's Deployments are made from. */
export interface BuildSpec extends Omit<
  RecordedSpec,
  'deploymentName' | 'podTemplate' | 'settings' | 'link'
> {
  /** Copies, the Service and the worker's status point at the first. */
  deployments: [DeploymentSpec, ...DeploymentSpec[]];
  endpoint: TemporalEndpoint;
}

/** Events record one Deployment, of the default group: no worker's spec can ask for more. */
export function fromRecorded(recorded: RecordedSpec): BuildSpec {
  const { deploymentName: name, podTemplate, settings, link: endpoint, ...rest } = recorded;
  return { ...rest, endpoint, deployments: [{ group: DEFAULT_GROUP, name, podTemplate, settings }] };
}

export function toRecorded({ deployments, endpoint: link, ...rest }: BuildSpec): RecordedSpec {
  const [{ name: deploymentName, podTemplate, settings }] = deployments;
  return { ...rest, deploymentName, podTemplate, settings, link };
}

/** The base is left out on purpose: editing it restarts nothing. */
export function revised(spec: Omit<BuildSpec, 'revision'>): BuildSpec {
  const source = spec.adoptedHash ?? spec.sourceHash;
  const settings = spec.deployments.map((deployment) => deployment.settings).join();
  return { ...spec, revision: digestOf({ source, settings, link: spec.endpoint }).slice(0, 16) };
}

export function placeOf({ temporalNamespace, connection }: TemporalEndpoint): string {
  return `namespace ${temporalNamespace} at ${connection.hostPort}`;
}
