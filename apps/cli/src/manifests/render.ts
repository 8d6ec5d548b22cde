import {
  ConnectionSpec,
  type FieldError,
  type JsonObject,
  Kinds,
  type KubeObject,
  objectAt,
  stringAt,
  TemplateKind,
  type TemporalEndpoint,
  type TypeMeta,
  type VersionStatus,
} from '#contracts';
import {
  type BaseKind,
  configReferences,
  DEFAULT_BASES,
  type ExaminedTemplate,
  missingConfig,
  preview,
  readWorker,
  rewrite,
  type Worker,
} from '#domain';
import { examineTemplates, type KindSupport, workerNameOf } from '#templates';
import { describeError, isOwnKind, schemaErrors } from './check.js';
import type { Manifest } from './read.js';

export interface RenderOptions {
  namespace: string;
  status: VersionStatus;
  buildId?: string;
  allowedKinds?: string[];
  basePodTemplateName: string;
  baseServiceTemplateName: string;
  wrtHpaMatchLabelsStripTemporalPrefix: boolean;
}

/** Without a cluster to ask, these are the cluster-scoped kinds that are known. */
const CLUSTER_SCOPED =
  /^(Cluster[A-Z]\w*|Namespace|Node|PersistentVolume|(Storage|Priority|Ingress|Runtime)Class|CustomResourceDefinition|APIService|\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?)$/;

const support = ({ kind }: TypeMeta): KindSupport => ({
  state: CLUSTER_SCOPED.test(kind) ? 'cluster-scoped' : 'ready',
});

/** The API server drops a field that is null, except inside what it keeps as written. */
function asStored(manifest: Manifest): Manifest {
  const isVerbatim = (path: readonly PropertyKey[]): boolean =>
    path.slice(0, -1).some((step) => step === 'template' || step === 'input');
  return {
    ...manifest,
    object: rewrite(manifest.object, (value, path) =>
      value === null && !isVerbatim(path) ? undefined : value,
    ),
  };
}

/** Validates a set of manifests and renders each worker among them. */
export class Rendering {
  readonly objects: JsonObject[] = [];
  readonly errors: string[] = [];
  readonly notes: string[] = [];
  private readonly manifests: Manifest[];

  constructor(
    all: readonly Manifest[],
    private readonly options: RenderOptions,
  ) {
    // As with kubectl apply, the last of two manifests of one object counts.
    const id = ({ object }: Manifest, index: number): string =>
      [
        object.apiVersion,
        object.kind,
        this.namespaceOf(object),
        stringAt(object, 'metadata', 'name') ?? index,
      ].join(' ');
    this.manifests = [...new Map(all.map((manifest, index) => [id(manifest, index), manifest])).values()].map(
      (manifest) => (isOwnKind(manifest) ? asStored(manifest) : manifest),
    );
    const own = this.manifests.filter(isOwnKind);
    for (const manifest of own) this.fail(manifest, schemaErrors(manifest));
    if (this.errors.length > 0) return;

    const workers = own.filter(({ object }) => object.kind === Kinds.WorkerDeployment.kind);
    const templates = new Set(own.filter(({ object }) => TemplateKind.safeParse(object.kind).success));
    for (const worker of workers) {
      const { namespace, name } = this.live(worker).metadata;
      const served = [...templates].filter(
        ({ object }) => this.namespaceOf(object) === namespace && workerNameOf(object) === name,
      );
      for (const template of served) templates.delete(template);
      this.renderWorker(worker, this.examine(served));
    }
    for (const template of templates) {
      this.examine([template]);
      this.notes.push(
        `${template.locate([])}: the worker ${workerNameOf(template.object)} is not in the input, so the template is only validated`,
      );
    }
    if (own.length === 0) this.notes.push('the input has no worker and no template');
  }

  private namespaceOf(object: JsonObject): string {
    return stringAt(object, 'metadata', 'namespace') ?? this.options.namespace;
  }

  /** As the cluster would hold it. The place in the input stands in for a UID. */
  private live(manifest: Manifest): KubeObject {
    const { object } = manifest;
    const metadata = {
      name: stringAt(object, 'metadata', 'name'),
      namespace: this.namespaceOf(object),
      uid: String(this.manifests.indexOf(manifest)),
    };
    return { ...object, metadata } as KubeObject;
  }

  private find({ apiVersion, kind }: TypeMeta, name: string, namespace?: string): JsonObject | undefined {
    return this.manifests
      .map(({ object }) => object)
      .find(
        (object) =>
          object.apiVersion === apiVersion &&
          object.kind === kind &&
          stringAt(object, 'metadata', 'name') === name &&
          (!namespace || this.namespaceOf(object) === namespace),
      );
  }

  private fail(manifest: Manifest, errors: readonly FieldError[]): void {
    this.errors.push(...errors.map((error) => describeError(manifest, error)));
  }

  private examine(manifests: Manifest[]): ExaminedTemplate[] {
    const objects = manifests.map((manifest) => this.live(manifest));
    const configMap = (name: string): JsonObject | null =>
      this.find(Kinds.ConfigMap, name, objects[0]?.metadata.namespace) ?? null;
    const environment = { allowedKinds: this.options.allowedKinds ?? null, support, configMap };
    const examined = examineTemplates(
      objects,
      environment,
      objects.map(({ metadata }) => metadata.uid),
    );
    for (const [index, { errors, facts }] of examined.entries()) {
      const { reason = '', message = '' } = facts.problem ?? {};
      const field = reason.includes('Values') ? 'valuesFrom' : 'template';
      const problem = {
        path: ['spec', field],
        message: `${reason}: ${message}${reason === 'ValuesNotFound' ? ' in the input' : ''}`,
      };
      const manifest = manifests[index];
      if (manifest && facts.problem) this.fail(manifest, errors.length > 0 ? errors : [problem]);
    }
    return examined;
  }

  private endpointOf(
    manifest: Manifest,
    { connectionRef: ref, temporalNamespace }: Worker,
  ): TemporalEndpoint {
    const namespace = ref.kind === 'Connection' ? this.namespaceOf(manifest.object) : undefined;
    const connection = ConnectionSpec.safeParse(this.find(Kinds[ref.kind], ref.name, namespace)?.spec).data;
    if (!connection)
      this.notes.push(
        `${manifest.locate([])}: ${ref.kind} ${ref.name} is not in the input, so the pods show a stand-in address`,
      );
    return { ref, temporalNamespace, connection: connection ?? { hostPort: 'unknown.invalid:7233' } };
  }

  private renderWorker(manifest: Manifest, templates: ExaminedTemplate[]): void {
    const object = this.live(manifest);
    const { value: worker, errors } = readWorker(object);
    if (!worker) return this.fail(manifest, errors);
    if (templates.some(({ facts }) => facts.problem)) return;
    const missing = missingConfig(templates, configReferences(worker.podTemplate));
    const field = objectAt(object, 'spec', 'deployment')
      ? ['spec', 'deployment', 'template']
      : ['spec', 'template'];
    if (missing.length > 0)
      return this.fail(
        manifest,
        missing.map((message) => ({ path: field, message })),
      );

    const { options } = this;
    const base = (kind: BaseKind, name: string): JsonObject =>
      objectAt(this.find(Kinds[kind], name), 'template') ?? DEFAULT_BASES[kind];
    const { objects, warnings } = preview({
      namespace: this.namespaceOf(object),
      name: object.metadata.name,
      worker,
      templates,
      endpoint: this.endpointOf(manifest, worker),
      bases: {
        PodTemplate: base('PodTemplate', options.basePodTemplateName),
        ServiceTemplate: base('ServiceTemplate', options.baseServiceTemplateName),
      },
      status: options.status,
      buildID: options.buildId,
      stripTemporalPrefix: options.wrtHpaMatchLabelsStripTemporalPrefix,
    });
    this.objects.push(...objects);
    this.notes.push(
      ...warnings.map(({ template, reason, message }) => `template ${template}: ${reason}: ${message}`),
    );
  }
}
