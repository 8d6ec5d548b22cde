import type { Failure } from '#contracts';
import { KubeError } from '#kube';
import { messageOf } from '#platform';
import { TemporalError, type TemporalErrorKind } from '#temporal';
import { SecretProblem } from '../credentials/secrets.js';

/** The executor will not make this write, for a reason of its own finding. */
export class Declined extends Error {
  constructor(
    readonly code: Failure['code'],
    message: string,
  ) {
    super(message);
  }
}

const MAX_MESSAGE = 2000;

/** A server-side apply answers 500 to a field that does not exist or has another type. */
const SCHEMA_ERROR =
  /failed to create typed patch object|field not declared in schema|unrecognized type|quantities must match/;

function kubeCode({ status, message }: KubeError): Failure['code'] {
  if ([400, 413, 422].includes(status) || (status === 500 && SCHEMA_ERROR.test(message))) return 'Invalid';
  if (status === 403) return 'Forbidden';
  return status >= 500 || status === 429 || status === 401 ? 'Unavailable' : 'Refused';
}

const TEMPORAL_CODES: Partial<Record<TemporalErrorKind, Failure['code']>> = {
  refused: 'Refused',
  'not-found': 'Refused',
  invalid: 'Invalid',
  unauthorized: 'Forbidden',
};

function codeOf(error: unknown): Failure['code'] {
  if (error instanceof Declined) return error.code;
  if (error instanceof KubeError) return kubeCode(error);
  if (error instanceof TemporalError) return TEMPORAL_CODES[error.kind] ?? 'Unavailable';
  return error instanceof SecretProblem ? 'Refused' : 'Unavailable';
}

export function failureOf(error: unknown, mask: (message: string) => string): Failure {
  return { code: codeOf(error), message: mask(messageOf(error)).slice(0, MAX_MESSAGE).toWellFormed() };
}
