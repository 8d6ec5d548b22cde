import {
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  ForbiddenException,
  Injectable,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Access, type Caller } from './caller.js';

type Named = { namespace?: unknown };
type Request = FastifyRequest<{ Params: Named; Querystring: Named }>;

/** For controllers that say nothing of any namespace. */
export const Public = Reflector.createDecorator<void, true>({ transform: () => true });

const callers = new WeakMap<Request, Caller>();

export const WhoAsks = createParamDecorator((_data: unknown, context: ExecutionContext) =>
  callers.get(context.switchToHttp().getRequest<Request>()),
);

export async function requireNamespace(caller: Caller, namespace: string): Promise<void> {
  if (await caller.sees(namespace)) return;
  throw new ForbiddenException(`You may not get WorkerDeployments in the namespace ${namespace}.`);
}

/** Refuses a namespace before anything is looked up, so that the answer is the same whatever is in it. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly access: Access,
    private readonly reflector: Reflector,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    if (this.reflector.get(Public, context.getClass())) return true;
    const request = context.switchToHttp().getRequest<Request>();
    const caller = await this.access.callerOf(request.headers.authorization);
    const namespace = request.params.namespace ?? request.query.namespace;
    if (typeof namespace === 'string' && namespace !== '') await requireNamespace(caller, namespace);
    callers.set(request, caller);
    return true;
  }
}
