import { type ApiKind, groupOf, Kinds } from '#contracts';
import { BASE_KINDS, type Settings } from '#domain';
import type { Discovery, KubeClient } from '#kube';
import { type Logger, messageOf, sleep } from '#platform';
import type { ControllerOptions } from './options.js';

// What must hold before the controller starts. Each failure is one line that says what to do.

export async function requireCrds(
  kube: KubeClient,
  discovery: Discovery,
  { mode }: ControllerOptions,
): Promise<void> {
  const shared: ApiKind[] = [Kinds.WorkerDeployment, Kinds.Connection, Kinds.BuildResourceTemplate];
  const needed =
    mode === 'companion' ? shared : [...shared, Kinds.WorkerResourceTemplate, Kinds.ServiceTemplate];
  for (const kind of needed) {
    const found = await discovery.find(kind).catch((error: unknown) => {
      throw new Error(`cannot reach Kubernetes at ${kube.transport.server.origin}: ${messageOf(error)}`);
    });
    if (found) continue;
    const remedy =
      mode === 'standalone'
        ? 'run "slipway crds | kubectl apply --server-side -f -"'
        : kind === Kinds.BuildResourceTemplate
          ? 'run "slipway crds --mode companion | kubectl apply --server-side -f -"'
          : "a companion needs the official controller's CRDs";
    throw new Error(`the CRD ${kind.plural}.${groupOf(kind.apiVersion)} is not installed; ${remedy}`);
  }
}

async function identityOf(
  kube: KubeClient,
  { controllerIdentity, namespace: name, mode }: ControllerOptions,
): Promise<string> {
  // A companion never writes to Temporal.
  if (controllerIdentity || mode === 'companion') return controllerIdentity ?? 'slipway';
  const namespace = await kube.get({ kind: Kinds.Namespace, name }).catch((error: unknown) => {
    throw new Error(
      `cannot read the namespace ${name} for the controller's identity: ${messageOf(error)}; or give --controller-identity`,
    );
  });
  if (!namespace) throw new Error(`the namespace ${name} does not exist; create it, or give --namespace`);
  return `slipway/${name}/${namespace.metadata.uid}`;
}

export async function settingsOf(kube: KubeClient, options: ControllerOptions): Promise<Settings> {
  return {
    mode: options.mode,
    statusSource: options.statusSource,
    namespace: options.namespace,
    identity: await identityOf(kube, options),
    takeOver: options.takeOverIdentity,
    maxVersions: options.maxVersions,
    allowedKinds: options.allowedKinds,
    stripTemporalPrefix: options.wrtHpaMatchLabelsStripTemporalPrefix,
    baseNames: { PodTemplate: options.basePodTemplateName, ServiceTemplate: options.baseServiceTemplateName },
    createsBases: options.mode === 'standalone' && !options.skipTemplateCreation,
  };
}

const BASE_POLL_MS = 200;

/** Gives whoever installs the base templates, such as Helm, the time to do so before a default takes their place. */
export async function awaitBases(
  kube: KubeClient,
  settings: Settings,
  timeoutMs: number,
  logger: Logger,
): Promise<void> {
  const { mode, namespace, baseNames, createsBases } = settings;
  if (mode !== 'standalone') return;
  const deadline = performance.now() + timeoutMs;
  for (let first = true; ; first = false) {
    const found = await Promise.all(
      BASE_KINDS.map((kind) => kube.get({ kind: Kinds[kind], namespace, name: baseNames[kind] })),
    );
    const missing = BASE_KINDS.filter((_kind, index) => !found[index]).map(
      (kind) => `${kind} ${namespace}/${baseNames[kind]}`,
    );
    const expired = performance.now() >= deadline;
    if (missing.length === 0 || (expired && createsBases)) return;
    if (expired)
      throw new Error(
        `missing base template: ${missing.join(' and ')}; --skip-template-creation keeps Slipway from creating it`,
      );
    if (first) logger.info(`waiting up to ${timeoutMs / 1000} s for ${missing.join(' and ')}`);
    await sleep(BASE_POLL_MS);
  }
}
