import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Controller, Get, Header, NotFoundException, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type OpenApiDocument, openApiDocument } from '#contracts';
import { Public } from '../access/access.guard.js';
import { docsPage } from './docs-page.js';

const { version } = createRequire(import.meta.url)('../../../../../package.json') as { version: string };

const DASHBOARD = new URL('../../../dashboard/', import.meta.url);
const HTML = 'text/html; charset=utf-8';
const FILES = new Map([
  ['index.html', HTML],
  ['main.js', 'text/javascript; charset=utf-8'],
  ['main.css', 'text/css; charset=utf-8'],
  ['icon.svg', 'image/svg+xml'],
]);

/** The dashboard's files hold no data: the page asks the API with its user's token. */
@Public()
@Controller()
export class SiteController {
  private readonly document = openApiDocument(version);

  @Get('openapi.json')
  openApi(): OpenApiDocument {
    return this.document;
  }

  @Get('docs')
  @Header('content-type', HTML)
  docs(): string {
    return docsPage(this.document);
  }

  @Get()
  dashboard(@Res() reply: FastifyReply): Promise<void> {
    return this.asset('index.html', reply);
  }

  @Get('assets/:file')
  async asset(@Param('file') file: string, @Res() reply: FastifyReply): Promise<void> {
    const type = FILES.get(file);
    if (!type) throw new NotFoundException('The dashboard has no such file.');
    const content = await readFile(new URL(file, DASHBOARD)).catch(() => {
      throw new NotFoundException('The dashboard is not built; run "npm run build".');
    });
    void reply.type(type).send(content);
  }
}
