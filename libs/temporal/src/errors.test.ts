import { Metadata, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { expect, test } from 'vitest';
import { toTemporalError } from './errors.js';

function grpcError(code: status, type?: string, fields: object = {}) {
  const metadata = new Metadata();
  if (type) {
    const value = (proto.temporal.api.errordetails.v1 as any)[type].encode(fields).finish();
    const details = [{ type_url: `type.googleapis.com/temporal.api.errordetails.v1.${type}`, value }];
    metadata.set(
      'grpc-status-details-bin',
      Buffer.from(proto.google.rpc.Status.encode({ details }).finish()),
    );
  }
  return Object.assign(new Error('failed'), { code, details: 'no', metadata });
}

const { ResourceExhaustedCause: Cause } = proto.temporal.api.enums.v1;
const exhausted = (cause: number) =>
  grpcError(status.RESOURCE_EXHAUSTED, 'ResourceExhaustedFailure', { cause });

test.each([
  ['a missing deployment', grpcError(status.NOT_FOUND, 'NotFoundFailure'), 'not-found'],
  ['a missing namespace', grpcError(status.NOT_FOUND, 'NamespaceNotFoundFailure'), 'unavailable'],
  ['a rate limit', exhausted(Cause.RESOURCE_EXHAUSTED_CAUSE_RPS_LIMIT), 'exhausted'],
  ['a limit without a cause', grpcError(status.RESOURCE_EXHAUSTED), 'exhausted'],
  ['one busy deployment', exhausted(Cause.RESOURCE_EXHAUSTED_CAUSE_BUSY_WORKFLOW), 'unavailable'],
])('%s', (_name, error, kind) => {
  expect(toTemporalError(error).kind).toBe(kind);
});
