import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException, Inject } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { QueryFailedError } from 'typeorm';
import { describeErrors, type FieldError, type Problem, UnreadableEvent } from '#contracts';
import { LOGGER, type Logger } from '#platform';
import { UnknownCursor } from '#store';

const MAX_ERRORS = 20;

/** A 400 that names the parameters or fields at fault. */
export class InvalidRequest extends Error {
  constructor(readonly errors: readonly FieldError[]) {
    super(describeErrors(errors));
  }
}

export function problem(status: number, detail: string): Problem {
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail };
}

export function sendProblem(reply: FastifyReply, body: Problem): void {
  if (body.status === 401) reply.header('www-authenticate', 'Bearer');
  void reply.code(body.status).type('application/problem+json').send(body);
}

/** The driver's own errors for a lost or refused connection have no class. */
function isDatabaseFault(error: unknown): boolean {
  if (error instanceof QueryFailedError) return true;
  return error instanceof Error && ('code' in error || /connect/i.test(error.message));
}

function expectedProblem(error: unknown): Problem | undefined {
  if (error instanceof InvalidRequest) {
    const errors = error.errors.slice(0, MAX_ERRORS).map(({ path, message }) => ({
      path: path.map((step) => (typeof step === 'number' ? step : String(step))),
      message,
    }));
    return { ...problem(400, error.message), errors };
  }
  if (error instanceof UnknownCursor) {
    return expectedProblem(
      new InvalidRequest([{ path: ['cursor'], message: 'is not a cursor of this list' }]),
    );
  }
  if (error instanceof HttpException) return problem(error.getStatus(), error.message);
  if (error instanceof UnreadableEvent) return problem(500, error.message);
  const isOfRequest = error instanceof Error && 'statusCode' in error && Number(error.statusCode) < 500;
  return isOfRequest ? problem(Number(error.statusCode), error.message) : undefined;
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    const reply = http.getResponse<FastifyReply>();
    const expected = expectedProblem(error);
    if (expected) return sendProblem(reply, expected);

    this.logger.error(
      { error, route: http.getRequest<FastifyRequest>().routeOptions.url },
      'a request failed',
    );
    const fault = isDatabaseFault(error)
      ? problem(503, 'The database cannot be read.')
      : problem(500, "The request failed; the API's log says why.");
    sendProblem(reply, fault);
  }
}
