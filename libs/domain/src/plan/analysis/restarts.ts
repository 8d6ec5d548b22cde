import { numberAt, stringAt } from '#contracts';
import { parseTime, SECOND } from '../../data/time.js';
import { readSince } from '../../model/read.js';
import type { Stage, View } from '../../model/stage.js';
import { containersOf, describeExit } from '../../observe/pods.js';
import { type Look, noData, type Terms, UNREAD } from './scope.js';

/** The most restarts of any one container since the rollout began. */
export function* countRestarts(view: View, terms: Terms, max: number): Stage<Look> {
  const { buildID, since, interval, dueAt } = terms;
  const key = `${buildID} ${since}`;
  const known = view.evidence.restarts.get(key);
  const kept = { restarts: new Map(known && [[key, known]]) };
  const earliest = dueAt <= view.now ? Math.max(since, dueAt) : since;
  const {
    value: pods,
    askedAt = 0,
    isLate,
  } = yield* readSince(view, { about: 'pods', buildID }, interval, earliest);
  if (!pods || (!known && askedAt < since && isLate)) return { ...UNREAD, ...kept };
  if ('silent' in pods) return { ...noData(pods.silent), ...kept };

  const containers = pods.items.flatMap((pod) =>
    containersOf(pod).map((status) => ({
      status,
      id: `${pod.metadata.uid} ${stringAt(status, 'name')}`,
      count: numberAt(status, 'restartCount') ?? 0,
      // Kubernetes rounds times down to the second.
      isOlder: (parseTime(pod.metadata.creationTimestamp) ?? 0) + SECOND < since,
    })),
  );
  const origins =
    known ?? new Map(containers.filter(({ isOlder }) => isOlder).map(({ id, count }) => [id, count]));
  const restarts = new Map([[key, origins]]);
  if (pods.items.length === 0) return { ...noData('It has no pods.', isLate), restarts };

  const [worst] = containers
    .map(({ status, id, count }) => ({ status, value: Math.max(count - (origins.get(id) ?? 0), 0) }))
    .toSorted((a, b) => b.value - a.value);
  const figures = { value: worst?.value ?? 0, samples: pods.items.length };
  if (!worst || worst.value <= max)
    return { verdict: { result: 'Passing', ...figures }, isOpen: isLate, restarts };
  const message = `Container ${stringAt(worst.status, 'name')} has restarted ${worst.value} times${describeExit(worst.status)}.`;
  return { verdict: { result: 'Failing', ...figures, message }, isOpen: false, restarts };
}
