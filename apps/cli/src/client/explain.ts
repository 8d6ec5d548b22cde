import type { ExplainItem, Explanation } from '#contracts';
import { type ClientOptions, connect, findWorker, workerPath } from './connection.js';
import { listing, paragraphs, print, warningLines } from './output.js';
import { describeProgress } from './rollout.js';
import type { Column } from './table.js';

export interface ExplainOptions extends ClientOptions {
  buildId?: string;
  template?: string;
  at?: string;
}

const COLUMNS: Column<ExplainItem>[] = [
  ['BUILD', (item) => item.buildID],
  ['TEMPLATE', (item) => item.template],
  ['APPLIES', (item) => (item.applies ? 'yes' : 'no'), true],
  ['COPY', (item) => item.state, true],
  ['REASON', (item) => item.reason],
];

export async function explain(worker: string, options: ExplainOptions): Promise<void> {
  const { buildId, template, at } = options;
  const api = connect(options);
  const path = workerPath(await findWorker(api, worker, options.namespace));
  const all = await api.get<Explanation>(`${path}/explain`, { at });
  const ofTemplate = (item: { template: string }): boolean => (template ?? item.template) === item.template;
  const items = all.items.filter((item) => ofTemplate(item) && (buildId ?? item.buildID) === item.buildID);
  const warnings = all.warnings.filter(ofTemplate);
  await print(options, { ...all, items, warnings }, () =>
    paragraphs(
      describeProgress(all),
      listing(items, COLUMNS, 'No pair of a template and a build found.'),
      warningLines(warnings),
    ),
  );
}
