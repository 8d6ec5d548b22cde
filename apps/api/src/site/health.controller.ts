import { Controller, Get, Header, ServiceUnavailableException } from '@nestjs/common';
import { Registry } from 'prom-client';
import { DataSource } from 'typeorm';
import { within } from '#platform';
import { Public } from '../access/access.guard.js';

const READY_TIMEOUT_MS = 2000;

@Public()
@Controller()
export class HealthController {
  constructor(
    private readonly database: DataSource,
    private readonly registry: Registry,
  ) {}

  @Get('healthz')
  live(): string {
    return 'ok';
  }

  @Get('readyz')
  async ready(): Promise<string> {
    await within(READY_TIMEOUT_MS, this.database.query('SELECT FROM events LIMIT 0')).catch(() => {
      throw new ServiceUnavailableException('The database cannot be read.');
    });
    return 'ok';
  }

  @Get('metrics')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  metrics(): Promise<string> {
    return this.registry.metrics();
  }
}
