import { isDeepStrictEqual } from 'node:util';
import { type Condition, isTerminating, type KubeObject, valueAt } from '#contracts';
import { textLines } from '../client/output.js';
import { printable } from '../client/table.js';
import { type ClusterOptions, ClusterWorker, presentStatus } from './worker.js';

/** What a Build ID is made of, as far as the worker holds it. */
function sourceOf({ spec }: KubeObject): unknown[] {
  return [
    valueAt(spec, 'deployment', 'template') ?? valueAt(spec, 'template'),
    valueAt(spec, 'workerOptions', 'unsafeCustomBuildID'),
  ];
}

/** Follows the rollout of the spec as it is now, and prints each thing that it waits for. */
export async function wait(text: string, options: ClusterOptions): Promise<void> {
  const worker = new ClusterWorker(text, options);
  const first = await worker.get();
  let buildID: string | undefined;
  let said = 'The controller has not seen this spec.';

  /** `failure` is absent for a rollout that is complete. */
  function outcomeOf(object: KubeObject): { failure?: string } | undefined {
    if (object.metadata.uid !== first.metadata.uid || isTerminating(object))
      return { failure: 'the worker was deleted' };
    const status = presentStatus(object);
    const condition = (type: string): Condition | undefined =>
      status?.conditions?.find((c) => c.type === type);
    const [ready, stalled] = [condition('Ready'), condition('Stalled')];
    // While its config settles, a status still names the build before.
    const target = ready?.reason === 'WaitingForConfig' ? undefined : status?.targetVersion?.buildID;
    const isReplaced = buildID
      ? (target ?? buildID) !== buildID
      : !isDeepStrictEqual(sourceOf(object), sourceOf(first));
    if (isReplaced)
      return { failure: `another spec has replaced this one${target ? `, with build ${target}` : ''}` };
    buildID ??= target;
    if (!ready) return undefined;
    if (stalled?.status === 'True') return { failure: `${stalled.reason}: ${stalled.message}` };
    const news = `${ready.reason}: ${ready.message}`;
    if (news !== said) process.stdout.write(textLines([(said = news)]));
    return ready.status === 'True' ? {} : undefined;
  }

  const outcome = outcomeOf(first) ?? (await worker.poll(async () => outcomeOf(await worker.get())));
  const failure = outcome ? outcome.failure : `timed out. ${said}`;
  if (failure) throw new Error(printable(failure));
}
