import { type ServiceError, status } from '@grpc/grpc-js';
import { isGrpcServiceError } from '@temporalio/client';
import proto from '@temporalio/proto';
import { messageOf } from '#platform';

export type TemporalErrorKind =
  | 'not-found'
  | 'already-exists'
  /** The conflict token is out of date. */
  | 'stale'
  | 'refused'
  | 'invalid'
  | 'unauthorized'
  | 'exhausted'
  | 'timeout'
  | 'unavailable';

export class TemporalError extends Error {
  constructor(
    readonly kind: TemporalErrorKind,
    message: string,
  ) {
    super(message);
  }
}

const KINDS: Partial<Record<status, TemporalErrorKind>> = {
  [status.NOT_FOUND]: 'not-found',
  [status.ALREADY_EXISTS]: 'already-exists',
  [status.FAILED_PRECONDITION]: 'refused',
  [status.INVALID_ARGUMENT]: 'invalid',
  [status.UNAUTHENTICATED]: 'unauthorized',
  [status.PERMISSION_DENIED]: 'unauthorized',
  [status.RESOURCE_EXHAUSTED]: 'exhausted',
  [status.DEADLINE_EXCEEDED]: 'timeout',
};

const { ResourceExhaustedFailure } = proto.temporal.api.errordetails.v1;
const { ResourceExhaustedCause } = proto.temporal.api.enums.v1;

/** These concern one deployment, and are no reason to hold back the calls of the others. */
const OWN_EXHAUSTION = [
  ResourceExhaustedCause.RESOURCE_EXHAUSTED_CAUSE_BUSY_WORKFLOW,
  ResourceExhaustedCause.RESOURCE_EXHAUSTED_CAUSE_WORKER_DEPLOYMENT_LIMITS,
];

/** The encoded details of one type that came with an error. */
function detailOf({ metadata }: ServiceError, type: string): Uint8Array | undefined {
  const [encoded] = metadata.get('grpc-status-details-bin');
  const details = encoded instanceof Buffer ? proto.google.rpc.Status.decode(encoded).details : [];
  const detail = details.find(({ type_url }) => type_url?.endsWith(`.${type}`));
  return detail && (detail.value ?? new Uint8Array());
}

function concernsOneDeployment(error: ServiceError): boolean {
  const detail = detailOf(error, 'ResourceExhaustedFailure');
  return detail !== undefined && OWN_EXHAUSTION.includes(ResourceExhaustedFailure.decode(detail).cause);
}

export function toTemporalError(error: unknown): TemporalError {
  if (error instanceof TemporalError) return error;
  if (!isGrpcServiceError(error)) return new TemporalError('unavailable', messageOf(error));
  const kind = KINDS[error.code] ?? 'unavailable';
  // Timings and attempts would make each repeat of a failure look like a new one.
  if (kind === 'timeout') return new TemporalError(kind, 'Temporal did not answer in time');
  const message = error.details.replace(/\.? Resolution note:.*$/s, '').replaceAll(/ \(\d{4}-[^)]*Z\)/g, '');
  // A missing namespace has the same code as a missing deployment, and must never be taken for one.
  const noNamespace = detailOf(error, 'NamespaceNotFoundFailure') || /^namespace .*not found/i.test(message);
  if (noNamespace || concernsOneDeployment(error)) return new TemporalError('unavailable', message);
  return new TemporalError(/conflict token/i.test(message) ? 'stale' : kind, message || status[error.code]);
}

export function isKind(error: unknown, ...kinds: TemporalErrorKind[]): error is TemporalError {
  return error instanceof TemporalError && kinds.includes(error.kind);
}

/** `null` where Temporal says that there is no such thing. */
export async function orNull<T>(call: Promise<T>): Promise<T | null> {
  try {
    return await call;
  } catch (error) {
    if (isKind(error, 'not-found')) return null;
    throw error;
  }
}
