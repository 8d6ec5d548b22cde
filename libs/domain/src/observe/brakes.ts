import { Annotations, Brake, type KubeObject } from '#contracts';
import { memoized } from '../data/memo.js';
import { brakeOf } from '../model/brake.js';
import { annotationOf } from '../model/deployment.js';
import { deploymentsOf, record, type Stage, type View } from '../model/stage.js';

export const markedBrake = memoized((deployment: KubeObject): Brake | undefined => {
  try {
    return Brake.parse(JSON.parse(annotationOf(deployment, Annotations.brake) ?? ''));
  } catch {
    return undefined;
  }
});

/** Takes up the pauses and aborts, and the ends of those, that a new or restored database lacks. */
export function* adoptBrakes(view: View): Stage {
  for (const buildID of view.live.keys()) {
    const [marked] = deploymentsOf(view, buildID)
      .flatMap((deployment) => markedBrake(deployment) ?? [])
      .toSorted((a, b) => b.at - a.at);
    if (marked && marked.at > (brakeOf(view.state, buildID)?.at ?? 0))
      yield record('BrakeFound', marked, { buildID, actor: marked.actor });
  }
}
