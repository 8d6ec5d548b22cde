import { Controller, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { type AuditParameters, ROUTES } from '#contracts';
import { WhoAsks } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { Serves } from '../http/route.js';
import { Streams } from '../http/streams.js';
import { EXPORT_FORMATS, type ExportFormat } from './formats.js';
import { ListAudit } from './list-audit.js';

const EXPORT_PAGE = 250;

@Controller()
export class AuditController {
  constructor(
    private readonly queries: QueryBus,
    private readonly streams: Streams,
  ) {}

  @Serves(ROUTES.listAudit)
  async list(
    @WhoAsks() caller: Caller,
    @Query({ schema: ROUTES.listAudit.query }) { format, ...parameters }: AuditParameters,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const query = new ListAudit(caller, parameters);
    if (format === 'json') return void reply.send(await this.queries.execute(query));
    const headers = {
      'content-type': EXPORT_FORMATS[format].contentType,
      'content-disposition': `attachment; filename="audit.${format}"`,
    };
    await this.streams.send(reply, headers, this.export(query, EXPORT_FORMATS[format]));
  }

  /** Page by page, so that a slow client holds no database connection. */
  private async *export({ caller, parameters }: ListAudit, format: ExportFormat): AsyncGenerator<string> {
    const { limit = EXPORT_PAGE } = parameters;
    for (let { cursor } = parameters, { header } = format; ; header = '') {
      const page = await this.queries.execute(new ListAudit(caller, { ...parameters, limit, cursor }));
      yield header + format.encode(page.items);
      if (page.nextCursor === null || parameters.limit !== undefined) return;
      cursor = page.nextCursor;
    }
  }
}
