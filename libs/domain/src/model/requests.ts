import { type JsonObject, objectAt, objectsAt, valueAt } from '#contracts';
import { canonicalQuantity } from '../data/quantity.js';

type Resource = 'cpu' | 'memory';

function amountOf(quantity: unknown): number | undefined {
  const nanos = canonicalQuantity(quantity);
  return nanos === undefined ? undefined : Number(nanos.slice(0, -1)) / 1e9;
}

/** A container with only a limit requests that. */
function requestOf(container: JsonObject, resource: Resource): number {
  const stated = (kind: string): unknown => valueAt(container, 'resources', kind, resource);
  return amountOf(stated('requests') ?? stated('limits')) ?? 0;
}

/** What the scheduler sets aside for one pod, in cores or bytes. */
export function podRequest(template: JsonObject | undefined, resource: Resource): number {
  const spec = objectAt(template, 'spec');
  let [sidecars, starting] = [0, 0];
  for (const container of objectsAt(spec, 'initContainers')) {
    starting = Math.max(starting, sidecars + requestOf(container, resource));
    if (container.restartPolicy === 'Always') sidecars += requestOf(container, resource);
  }
  const running = objectsAt(spec, 'containers').reduce(
    (sum, each) => sum + requestOf(each, resource),
    sidecars,
  );
  const ofPod = (kind: string): number | undefined => amountOf(valueAt(spec, 'resources', kind, resource));
  return ofPod('requests') ?? (Math.max(running, starting) || (ofPod('limits') ?? 0));
}
