import proto from '@temporalio/proto';
import { type ApiWrite, type GrpcCall, sql } from '../../support/index.js';
import type { RecordedIntent, Request, SeenWrite } from './intents.js';
import type { Run } from './run.js';
import { patchVerb, temporalWrite } from './writes.js';

// What the servers and proxies saw of Slipway, beside what Slipway says that it meant to do, in the same terms.

const UPKEEP = ['events', 'workerdeployments', 'workerresourcetemplates', 'connections'];

/** Without what an actor adds from the live object: its identity and, to a Deployment, its count of replicas. */
function manifestOf({ metadata, spec, ...rest }: any) {
  const { uid: _uid, resourceVersion: _version, ...named } = metadata;
  const { replicas: _replicas, ...specified } = spec ?? {};
  return { ...rest, metadata: named, spec: specified };
}

function ofCluster({ verb, body }: ApiWrite): Omit<SeenWrite, 'name' | 'sentAt'> {
  const sent: any = body;
  if (verb === 'delete') {
    const uid = sent?.preconditions?.uid;
    return { operation: 'delete', content: uid, guarded: Boolean(uid) };
  }
  // The audit log has a created object only with the server's defaults.
  if (verb === 'create') return { operation: 'ensure', content: null, guarded: true };
  const operation = patchVerb(sent);
  if (operation !== 'scale')
    return {
      operation: operation === 'patch' ? 'adopt' : operation,
      content: manifestOf(sent),
      guarded: true,
    };
  const { uid, resourceVersion } = sent.metadata ?? {};
  return { operation, content: { uid, to: sent.spec.replicas }, guarded: Boolean(uid && resourceVersion) };
}

const TEMPORAL_REQUESTS: Record<
  string,
  (request: any) => [operation: string, name: string, content: unknown]
> = {
  'claim routing': ({ deploymentName }) => ['claim', deploymentName, null],
  'set current': ({ deploymentName, buildId }) => ['setCurrent', deploymentName, buildId],
  'set ramp': ({ deploymentName, buildId, percentage }) => ['setRamp', deploymentName, [buildId, percentage]],
  'start gate': ({ workflowId, workflowType }) => ['startGate', workflowId, workflowType.name],
  'delete version': ({ deploymentVersion: { deploymentName, buildId }, skipDrainage }) => [
    'deleteVersion',
    `${deploymentName}:${buildId}`,
    skipDrainage,
  ],
  'delete Temporal deployment': ({ deploymentName }) => ['deleteTemporalDeployment', deploymentName, null],
};

function ofTemporal(call: GrpcCall): SeenWrite[] {
  const kind = temporalWrite(call);
  if (!kind) return [];
  const request = (proto.temporal.api.workflowservice.v1 as any)[`${call.method}Request`].decode(
    call.message,
  );
  const [operation, name, content] = TEMPORAL_REQUESTS[kind]!(request);
  const guarded = !call.method.startsWith('Set') || request.conflictToken.length > 0;
  return [{ sentAt: call.at, operation, name, content, guarded }];
}

export async function seenWrites({ s, temporal, replicas }: Run): Promise<SeenWrite[]> {
  const audited = (await s.apiWrites()).filter(({ resource }) => !UPKEEP.includes(resource));
  const sentAt = new Map(
    replicas.flatMap(({ kube }) => kube.requests.map(({ id, at }) => [id, at] as const)),
  );
  const cluster = audited.map((write) => ({
    ...ofCluster(write),
    name: `${write.resource}/${write.name}`,
    sentAt: sentAt.get(write.id)!,
  }));
  return [...cluster, ...temporal.calls.flatMap(ofTemporal)];
}

function contentOf({ type, uid, to, percentage, workflowType, skipDrainage }: any, body: any): unknown {
  const contents: Record<string, () => unknown> = {
    apply: () => manifestOf(body),
    adopt: () => manifestOf(body),
    delete: () => uid,
    scale: () => ({ uid, to }),
    setCurrent: () => to ?? '',
    setRamp: () => [to ?? '', percentage],
    startGate: () => workflowType,
    deleteVersion: () => skipDrainage,
  };
  return contents[type]?.() ?? null;
}

export async function recordedIntents(databaseUrl: string): Promise<RecordedIntent[]> {
  const rows = await sql<any>(
    databaseUrl,
    `SELECT i.namespace || '/' || i.worker AS key, i.data, b.content AS body, i.recorded_at AS opened,
       (SELECT min(recorded_at) FROM events o WHERE o.worker = i.worker AND o.data->>'intent' = i.version::text
          AND (o.type <> 'ActionFailed' OR o.data->>'final' = 'true')) AS closed
     FROM events i LEFT JOIN bodies b ON b.digest = i.data->'operation'->>'body' WHERE i.type = 'ActionIntended'`,
  );
  return rows.map(({ key, data: { resource, operation }, body, opened, closed }) => {
    const name = operation.link ? resource.name : `${resource.kind.toLowerCase()}s/${resource.name}`;
    const allows: Request[] = [{ operation: operation.type, name, content: contentOf(operation, body) }];
    if (operation.claim) allows.push({ operation: 'claim', name: key, content: null });
    return { allows, openedAt: opened.getTime(), closedAt: closed?.getTime() ?? Infinity };
  });
}
