import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Answers } from '#domain';
import { messageOf } from '#platform';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';

const TIMEOUT_MS = 5000;
const MAX_BYTES = 1024 * 1024;
const MAX_ERROR = 300;

const Sample = z
  .tuple([z.number(), z.string()])
  .transform(([, text]) => Number(text.replace('Inf', 'Infinity')));

const Reply = z.union([
  z.object({ error: z.string() }),
  z.object({
    data: z.union([
      z.object({ resultType: z.literal('scalar'), result: Sample.transform((value) => [value]) }),
      z.object({
        resultType: z.literal('vector'),
        result: z.array(z.object({ value: Sample }).transform(({ value }) => value)),
      }),
    ]),
  }),
]);

async function readJson({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_BYTES) throw new Error('its answer is over 1 MiB; aggregate the query');
    chunks.push(chunk);
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

/** Instant queries, of the one server that the controller's flag names. */
@Injectable()
export class Prometheus {
  constructor(@Inject(OPTIONS) private readonly options: ControllerOptions) {}

  async query(query: string): Promise<Answers['metric']> {
    const { prometheusUrl } = this.options;
    if (!prometheusUrl) return { silent: 'The controller has no --prometheus-url.' };
    try {
      const reply = Reply.safeParse(await this.ask(new URL(prometheusUrl), query)).data;
      if (!reply) return { silent: 'Prometheus gives neither a number nor an instant vector for its query.' };
      if ('data' in reply) return { values: reply.data.result };
      return { silent: `Prometheus refuses its query: ${reply.error.slice(0, MAX_ERROR).toWellFormed()}.` };
    } catch (error) {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      return { silent: `Prometheus cannot be read: ${messageOf(cause)}.` };
    }
  }

  private async ask(url: URL, query: string): Promise<unknown> {
    const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
    const response = await fetch(
      `${url.origin}${url.pathname.replace(/\/$/, '')}/api/v1/query${url.search}`,
      {
        method: 'POST',
        body: new URLSearchParams({ query }),
        headers: login ? { authorization: `Basic ${login.toString('base64')}` } : {},
        redirect: 'error',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      },
    );
    if (response.headers.get('content-type')?.includes('json')) return readJson(response);
    await response.body?.cancel();
    throw new Error(`it answers ${response.status}, and not with JSON`);
  }
}
