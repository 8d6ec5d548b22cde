import { stringAt } from '#contracts';

/** An answer of the API server that is not a success. */
export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  static from(status: number, body: unknown, retryAfter?: string): KubeError {
    const message = stringAt(body, 'message') ?? `the API server answered ${status}`;
    return new KubeError(status, message, Number(retryAfter) * 1000 || undefined);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}
