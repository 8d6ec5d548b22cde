import proto from '@temporalio/proto';
import { type GrpcCall, sql } from '../../support/index.js';
import type { RecordedIntent, Request, SeenWrite } from './intents.js';
import type { Run } from './run.js';
import { patchVerb, temporalWrite } from './writes.js';

// What the servers and proxies saw of Slipway, beside what Slipway says that it meant to do, in the same terms.

const UNAUDITED = ['events', 'workerdeployments', 'workerresourcetemplates', 'workercommands', 'connections'];

/** Without the preconditions that an executor adds. */
function manifestOf({ metadata: { uid: _uid, resourceVersion: _version, ...metadata }, ...rest }: any) {
  return { ...rest, metadata };
}

/** An update carries the live count of replicas, and not the intent's. */
function updateOf({ spec: { replicas: _replicas, ...spec } = {} as any, ...rest }: any) {
  return manifestOf({ ...rest, spec });
}

function ofCluster(verb: string, sent: any): Omit<SeenWrite, 'name' | 'sentAt'> {
  if (verb === 'delete') {
    const uid = sent.preconditions?.uid;
    return { operation: 'delete', content: uid, guarded: Boolean(uid) };
  }
  if (verb === 'create') return { operation: 'ensure', content: manifestOf(sent), guarded: true };
  const { uid, resourceVersion } = sent.metadata ?? {};
  switch (patchVerb(sent)) {
    case 'scale':
      return {
        operation: 'scale',
        content: { uid, to: sent.spec.replicas },
        guarded: Boolean(uid && resourceVersion),
      };
    case 'patch':
      return { operation: 'adopt', content: manifestOf(sent), guarded: true };
    case 'apply':
      return uid
        ? { operation: 'update', content: updateOf(sent), guarded: true }
        : { operation: 'apply', content: manifestOf(sent), guarded: true };
  }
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
  const audited = (await s.apiWrites()).filter(({ resource }) => !UNAUDITED.includes(resource));
  const proxied = replicas.flatMap(({ kube }) => kube.requests);
  const cluster = audited.map(({ id, verb, resource, name }) => {
    // The audit log has the time of landing, and a created object only with the server's defaults.
    const { at, body } = proxied.find((request) => request.id === id)!;
    return { ...ofCluster(verb, JSON.parse(body)), name: `${resource}/${name}`, sentAt: at };
  });
  return [...cluster, ...temporal.calls.flatMap(ofTemporal)];
}

function contentOf({ type, uid, to, percentage, workflowType, skipDrainage }: any, body: any): unknown {
  const contents: Record<string, () => unknown> = {
    apply: () => manifestOf(body),
    ensure: () => manifestOf(body),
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
    if (operation.type === 'apply') allows.push({ operation: 'update', name, content: updateOf(body) });
    if (operation.claim) allows.push({ operation: 'claim', name: key, content: null });
    return { allows, openedAt: opened.getTime(), closedAt: closed?.getTime() ?? Infinity };
  });
}
