import { eventually } from '../system/eventually.js';
import { parseManifests, type KubeClient } from './client.js';

/** Resolves once every kind is served. */
export async function installCrds(kube: KubeClient, yaml: string): Promise<void> {
  const crds = parseManifests(yaml);
  await Promise.all(crds.map((crd) => kube.apply(crd)));
  for (const crd of crds) {
    const { kind } = (crd.spec as { names: { kind: string } }).names;
    await eventually(() => kube.list(kind), { what: `the CRD ${crd.metadata.name}` });
  }
}
