import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freeAddress } from '../system/ports.js';
import { defineServer, type Server } from './server.js';

export interface PrometheusOptions {
  /** Addresses whose `/metrics` are scraped each second, and the labels that they get. */
  scrape?: { targets: string[]; labels?: Record<string, string> }[];
  /** As in a PrometheusRule's `spec`. */
  rules?: { groups: unknown[] };
}

/** No part of a stack, since few tests need it. `configure` takes effect at the next start. */
export async function preparePrometheus(
  parent: string,
): Promise<{ server: Server; url: string; configure: (options: PrometheusOptions) => Promise<void> }> {
  const directory = await mkdtemp(join(parent, 'prometheus-'));
  const address = await freeAddress();
  const url = `http://${address}`;
  const server = defineServer('prometheus', directory, {
    args: ['--config.file=config.json', '--storage.tsdb.path=data', `--web.listen-address=${address}`],
    ready: async () => (await fetch(`${url}/-/ready`)).ok,
  });
  async function configure({ scrape = [], rules = { groups: [] } }: PrometheusOptions): Promise<void> {
    const config = {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: ['rules.json'],
      scrape_configs: [{ job_name: 'local', static_configs: scrape }],
    };
    await writeFile(join(directory, 'rules.json'), JSON.stringify(rules));
    await writeFile(join(directory, 'config.json'), JSON.stringify(config));
  }
  return { server, url, configure };
}
