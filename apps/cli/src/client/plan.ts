import { formatPath, objectsAt, type Plan, type PlanItem, stringAt, TemplateKind } from '#contracts';
import { workerNameOf } from '#templates';
import { UsageError } from '../flags.js';
import { type Manifest, readManifests } from '../manifests/read.js';
import {
  ApiError,
  type ClientOptions,
  connect,
  findWorker,
  readWorkerName,
  workerPath,
} from './connection.js';
import { diffLines, listing, paragraphs, print, textLines, warningLines } from './output.js';
import type { Column } from './table.js';

export interface PlanOptions extends ClientOptions {
  filename?: string[];
  /** Each is `<Build ID>=<status>`. */
  status?: string[];
  diff?: boolean;
}

const COLUMNS: Column<PlanItem>[] = [
  ['ACTION', (item) => item.action, true],
  ['BUILD', (item) => item.buildID],
  ['TEMPLATE', (item) => item.template],
  ['RESOURCE', ({ resource }) => `${resource.kind}/${resource.name}`],
  ['REASON', (item) => item.reason],
];

function warnOfSources(manifests: Manifest[], templates: Manifest[]): void {
  const sources = templates
    .flatMap(({ object }) => objectsAt(object, 'spec', 'valuesFrom'))
    .map((source) => stringAt(source.configMapRef ?? source.configMapKeyRef, 'name'));
  for (const manifest of manifests) {
    const name = stringAt(manifest.object, 'metadata', 'name');
    if (manifest.object.kind !== 'ConfigMap' || !sources.includes(name)) continue;
    process.stderr.write(
      `warning: ${manifest.locate([])}: the plan reads ConfigMap ${name} from the cluster, not from here\n`,
    );
  }
}

/** The templates in the files, or those of one worker. A file may well hold the worker and other kinds too. */
async function readTemplates(files: string[], worker: string | undefined): Promise<Manifest[]> {
  const manifests = await readManifests(files);
  const templates = manifests.filter(
    ({ object }) =>
      TemplateKind.safeParse(object.kind).success && (!worker || (workerNameOf(object) ?? worker) === worker),
  );
  warnOfSources(manifests, templates);
  if (templates.length > 0) return templates;
  throw new Error(`${files.join(', ')}: there is no template${worker ? ` of the worker ${worker}` : ''}`);
}

function onlyWorker(templates: Manifest[]): string {
  const names = [...new Set(templates.flatMap(({ object }) => workerNameOf(object) ?? []))];
  if (names.length === 1 && names[0]) return names[0];
  throw new UsageError(`name the worker to plan for; the templates name ${names.join(', ') || 'none'}`);
}

/** The API knows a template by its place in the request; the user knows it by its file and line. */
function located(error: unknown, templates: Manifest[]): unknown {
  if (!(error instanceof ApiError) || !error.errors?.length) return error;
  const messages = error.errors.map(({ path, message }) => {
    const [field, index, ...inner] = path;
    const manifest = field === 'templates' && typeof index === 'number' ? templates[index] : undefined;
    return `${manifest ? `${manifest.locate(inner)}: ${formatPath(inner)}` : formatPath(path)}: ${message}`;
  });
  return new Error(messages.join('; '));
}

export async function plan(worker: string | undefined, options: PlanOptions): Promise<void> {
  const { filename, status = [], diff } = options;
  if (!filename && worker === undefined) throw new UsageError('give a worker, or templates with -f');
  const templates = filename ? await readTemplates(filename, worker && readWorkerName(worker).name) : [];
  const namespace = options.namespace ?? stringAt(templates[0]?.object, 'metadata', 'namespace');
  const api = connect(options);
  const path = workerPath(await findWorker(api, worker ?? onlyWorker(templates), namespace));
  const body = {
    templates: templates.map(({ object }) => object),
    statuses: Object.fromEntries(status.map((pair) => pair.split(/=(?=\w+$)/))) as Record<string, string>,
  };
  const answer = await api.post<Plan>(`${path}/plan`, body).catch((error: unknown) => {
    throw located(error, templates);
  });
  await print(options, answer, () =>
    paragraphs(
      listing(answer.items, COLUMNS, 'No copy would change.', { details: diff ? diffLines : undefined }),
      textLines(answer.notes),
      warningLines(answer.warnings),
    ),
  );
}
