import {
  type ClusterOperation,
  controllerOf,
  FIELD_MANAGER,
  type OperationOf,
  type TemporalOperation,
  without,
} from '#contracts';
import { withoutNulls } from '../../data/tree.js';
import { writtenOf } from '../../model/managed-fields.js';
import { NOT_LOOSE } from '../../model/ownership.js';
import type { OpenIntent } from '../../model/state.js';
import type { Outcome } from '../../plan/intents/conclude.js';
import { assertSafe } from './promises.js';
import { IDENTITY, type World } from './world.js';

// What the controller's executors do with an intent, and what the servers answer.

const DONE: Outcome = { result: 'succeeded', written: null };
const STALE: Outcome = { result: 'superseded', reason: 'It changed before the write.' };

export const failed = (code: 'Conflict' | 'Refused' | 'Unavailable'): Outcome => ({
  result: 'failed',
  failure: { code, message: code },
});

/** Stands for the set of fields that Slipway manages, which an edit by another shrinks. */
export const managed = (fieldsV1: object) => [{ manager: FIELD_MANAGER, operation: 'Apply', fieldsV1 }];

function writeCluster(world: World, intent: OpenIntent, operation: ClusterOperation): Outcome {
  const { cluster, database } = world;
  const live = cluster.get(intent.resource.kind, intent.resource.name);
  const body: any = 'body' in operation ? database.bodies.get(operation.body) : undefined;
  const land = (write: () => any): Outcome => {
    assertSafe(world, intent, live, body);
    const type = operation.type === 'scale' && operation.to < operation.from ? 'scale down' : operation.type;
    world.writes.push({ type, buildID: intent.buildID });
    const written = write();
    return written ? { result: 'succeeded', written: writtenOf(written) } : DONE;
  };
  const isSame = 'uid' in operation && live?.metadata.uid === operation.uid;
  switch (operation.type) {
    case 'apply': {
      if (operation.uid !== null && !isSame) return STALE;
      if (operation.uid === null && live && controllerOf(live)?.uid !== controllerOf(body)?.uid)
        return failed('Conflict');
      const count = live?.kind === 'Deployment' && { spec: { ...body.spec, replicas: live.spec.replicas } };
      const kept = without(live?.metadata.annotations ?? {}, ...Object.keys(NOT_LOOSE));
      const annotations = { ...kept, ...body.metadata.annotations };
      const metadata = {
        ownerReferences: undefined,
        ...body.metadata,
        annotations,
        managedFields: managed({ 'f:spec': {} }),
      };
      return land(() => cluster.put({ ...body, ...count, metadata }));
    }
    case 'delete':
      return isSame ? land(() => cluster.delete(live)) : DONE;
    case 'scale':
      if (!isSame || ![operation.from, operation.to].includes(live.spec.replicas)) return STALE;
      return land(() => cluster.scale(live, operation.to, FIELD_MANAGER));
    case 'adopt': {
      const annotations = withoutNulls({ ...live?.metadata.annotations, ...body.metadata.annotations });
      const { ownerReferences } = { ...live?.metadata, ...body.metadata };
      const metadata = { annotations, ownerReferences: ownerReferences ?? undefined };
      return isSame ? land(() => cluster.patch(live, { metadata })) : STALE;
    }
    default:
      throw new Error(`nothing in the model calls for ${operation.type}`);
  }
}

function move(world: World, from: string, { runIDs, to }: OperationOf<'moveWorkflows'>): Outcome {
  const { temporal, unmovable } = world;
  const tried = runIDs.filter((id) => [from, to].includes(temporal.runs[id]!));
  const moved = tried.filter((id) => !unmovable.includes(id));
  temporal.runs = { ...temporal.runs, ...Object.fromEntries(moved.map((id) => [id, to])) };
  const failures = tried.filter((id) => !moved.includes(id)).map((runID) => ({ runID, message: 'refused' }));
  world.writes.push({ type: 'moveWorkflows', buildID: from });
  return {
    result: 'succeeded',
    written: null,
    batch: { moved: moved.length, gone: runIDs.length - tried.length, failures },
  };
}

function writeTemporal(world: World, intent: OpenIntent, operation: TemporalOperation): Outcome {
  const { temporal } = world;
  if (world.outage === 'Temporal') return failed('Unavailable');
  const land = (write: () => void): Outcome => {
    assertSafe(world, intent);
    world.writes.push({ type: operation.type, buildID: intent.buildID });
    write();
    return DONE;
  };
  if (operation.type === 'moveWorkflows') return move(world, intent.buildID!, operation);
  if (operation.type === 'startGate')
    return land(() =>
      temporal.setGate(intent.resource.name, {
        runID: String(intent.id),
        status: 'Running',
        retry: operation.retry,
      }),
    );
  if (operation.type === 'deleteTemporalDeployment')
    return temporal.versions.size > 0 ? failed('Refused') : land(() => temporal.deleteDeployment());

  // Deleting a version takes no token.
  const checksToken = operation.claim || operation.type !== 'deleteVersion';
  if (checksToken && operation.conflictToken !== temporal.conflictToken) return STALE;
  if (operation.claim) land(() => temporal.setManager(IDENTITY));
  if (operation.type === 'releaseManager') return land(() => temporal.setManager(''));
  if (operation.type === 'deleteVersion') {
    const buildID = intent.buildID!;
    const status = temporal.statusOf(buildID);
    const inUse = ['Current', 'Ramping', ...(operation.skipDrainage ? [] : ['Draining'])].includes(status);
    const refused = inUse || world.polling().includes(buildID) || !['', IDENTITY].includes(temporal.manager);
    return refused ? failed('Refused') : land(() => temporal.deleteVersion(buildID));
  }
  const { to } = operation;
  if (to !== null && !temporal.versions.has(to)) return failed('Refused');
  return land(() =>
    operation.type === 'setCurrent' ? temporal.setCurrent(to) : temporal.setRamp(to, operation.percentage),
  );
}

export function perform(world: World, intent: OpenIntent): Outcome {
  const { operation } = intent;
  return 'link' in operation
    ? writeTemporal(world, intent, operation)
    : writeCluster(world, intent, operation);
}
