import { Controller, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ROUTES, type Usage, type UsageParameters } from '#contracts';
import { WhoAsks } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { Serves } from '../http/route.js';
import { GetUsage } from './get-usage.js';

@Controller()
export class UsageController {
  constructor(private readonly queries: QueryBus) {}

  @Serves(ROUTES.getUsage)
  get(
    @WhoAsks() caller: Caller,
    @Query({ schema: ROUTES.getUsage.query }) parameters: UsageParameters,
  ): Promise<Usage> {
    return this.queries.execute(new GetUsage(caller, parameters));
  }
}
