import proto from '@temporalio/proto';
import { type ApiWrite, sql } from '../../support/index.js';
import type { Run } from './run.js';
import { patchVerb, temporalWrite } from './writes.js';

// What the servers and proxies saw of Slipway, beside what Slipway says that it did.

export interface SeenWrite {
  at: number;
  name: string;
  /** The operations that account for it. */
  operations: string[];
  /** A UID precondition or a conflict token, where the write must have one. */
  guarded: boolean;
}

const UPKEEP = ['events', 'workerdeployments', 'workerresourcetemplates', 'connections'];

function ofCluster({ receivedAt, verb, name, resource, body }: ApiWrite): SeenWrite {
  const sent: any = body;
  const operation =
    verb === 'delete'
      ? verb
      : verb === 'create' && !sent?.metadata.resourceVersion
        ? 'ensure'
        : patchVerb(sent);
  const guards: Record<string, unknown> = {
    delete: sent?.preconditions?.uid,
    scale: sent?.metadata?.uid && sent.metadata.resourceVersion,
  };
  return {
    at: Date.parse(receivedAt),
    name: `${resource}/${name}`,
    operations: operation === 'patch' ? ['adopt'] : [operation],
    guarded: !(operation in guards) || Boolean(guards[operation]),
  };
}

const TEMPORAL_OPERATIONS: Record<string, string[]> = {
  'claim routing': ['setCurrent', 'setRamp', 'deleteVersion'],
  'set current': ['setCurrent'],
  'set ramp': ['setRamp'],
  'start gate': ['startGate'],
  'delete version': ['deleteVersion'],
  'delete Temporal deployment': ['deleteTemporalDeployment'],
};

export async function seenWrites({ s, temporal }: Run): Promise<SeenWrite[]> {
  const cluster = (await s.apiWrites()).filter(({ resource }) => !UPKEEP.includes(resource)).map(ofCluster);
  const routing = temporal.calls.flatMap((call) => {
    const kind = temporalWrite(call);
    if (!kind) return [];
    const request = (proto.temporal.api.workflowservice.v1 as any)[`${call.method}Request`].decode(
      call.message,
    );
    const { deploymentName, buildId } = request.deploymentVersion ?? request;
    const name =
      request.workflowId ?? (kind === 'delete version' ? `${deploymentName}:${buildId}` : deploymentName);
    const guarded = !call.method.startsWith('Set') || request.conflictToken.length > 0;
    return [{ at: call.at, name, operations: TEMPORAL_OPERATIONS[kind]!, guarded }];
  });
  return [...cluster, ...routing];
}

export interface RecordedIntent {
  name: string;
  operation: string;
  opened: Date;
  closed: Date | null;
}

export async function recordedIntents(databaseUrl: string): Promise<RecordedIntent[]> {
  const rows = await sql<any>(
    databaseUrl,
    `SELECT i.data, i.recorded_at AS opened, min(o.recorded_at) AS closed FROM events i
     LEFT JOIN events o ON o.worker = i.worker AND o.data->>'intent' = i.version::text
       AND (o.type <> 'ActionFailed' OR o.data->>'final' = 'true')
     WHERE i.type = 'ActionIntended' GROUP BY i.position`,
  );
  return rows.map(({ data: { resource, operation }, opened, closed }) => {
    const name = operation.link ? resource.name : `${resource.kind.toLowerCase()}s/${resource.name}`;
    return { name, operation: operation.type, opened, closed };
  });
}
