import { ConnectionSpec, describeErrors, fieldErrors, type Link, type WorkerProblem } from '#contracts';
import { same } from '../data/digest.js';
import type { Answer } from '../decide/observation.js';
import type { Pass } from '../decide/pass.js';
import { type Build, effectiveStatus } from '../state/state.js';
import type { WorkerBasics } from './worker.js';

/** The link that the worker's spec asks for. */
export function homeOf(pass: Pass, { connectionRef: ref, temporalNamespace }: WorkerBasics): Answer<Link> {
  const object = pass.seen.connection(ref);
  if (object instanceof Error)
    return { problem: { reason: 'ClusterConnectionUnsupported', message: object.message } };
  if (!object)
    return { problem: { reason: 'ConnectionNotFound', message: `${ref.kind} ${ref.name} does not exist.` } };
  const parsed = ConnectionSpec.safeParse(object.spec);
  if (parsed.success) return { value: { ref, connection: parsed.data, temporalNamespace } };
  const message = `${ref.kind} ${ref.name} is invalid: ${describeErrors(fieldErrors(parsed.error, 'spec'))}`;
  return { problem: { reason: 'TemporalClientCreationFailed', message } };
}

export function placeOf(link: Link): string {
  return `namespace ${link.temporalNamespace} at ${link.connection.hostPort}`;
}

export interface Move {
  link: Link;
  /** Must hold at the moment that the pods are moved. */
  confirm?: () => boolean;
  problem?: WorkerProblem;
}

/** Two addresses can be one server. Then both know the build, as created at the same moment. */
function isSameServer(pass: Pass, build: Build, from: Link, to: Link): boolean {
  if (from.temporalNamespace !== to.temporalNamespace) return false;
  if (from.connection.hostPort === to.connection.hostPort) return true;
  const versionAt = (link: Link): Answer<{ createdAt?: number } | undefined> => {
    const { value, problem } = pass.seen.ask({ about: 'deployment', link }, 'idle');
    return problem
      ? { problem }
      : { value: value?.versions.find(({ buildID }) => buildID === build.buildID) };
  };
  const there = versionAt(to).value;
  if (!there) return false;
  const here = versionAt(from);
  return here.problem !== undefined || here.value?.createdAt === there.createdAt;
}

/** Moving pods to another server or namespace would leave whatever is pinned to them without a worker. */
function relocate(pass: Pass, build: Build, from: Link, to: Link): Move {
  const question = { about: 'pinned' as const, link: from, buildIDs: [build.buildID] };
  const counted = pass.seen.peek(question, 'resync');
  if (counted?.value?.[0] === 0)
    return { link: to, confirm: () => pass.seen.peek(question, 'now')?.value?.[0] === 0 };
  const why = counted?.value
    ? 'it has running pinned workflows there'
    : 'its pinned workflows there are not counted yet';
  const message =
    `Build ${build.buildID} stays on ${placeOf(from)}: ${why}. ` +
    `Change the pod template to start a new build on ${placeOf(to)}.`;
  return { link: from, problem: { reason: 'PlanGenerationFailed', message } };
}

/** The link that a build's pods should use, now that the worker asks for `home`. */
export function follow(pass: Pass, build: Build, own: Link, home: Link): Move {
  const isTarget = build.buildID === pass.state.target;
  const status = effectiveStatus(build);
  // The same Connection with other credentials: the old ones may be about to stop working.
  const rekeyed = same(own.ref, home.ref) && placeOf(own) === placeOf(home);
  if (same(own, home) || !(isTarget || status === 'Current' || rekeyed)) return { link: own };
  if (isTarget && status === 'NotRegistered') return { link: home };
  // Pods that work are not moved to a connection that does not.
  if (pass.seen.ask({ about: 'deployment', link: home }, 'idle').problem) return { link: own };
  if (isSameServer(pass, build, own, home)) return { link: home };
  return isTarget ? relocate(pass, build, own, home) : { link: own };
}
