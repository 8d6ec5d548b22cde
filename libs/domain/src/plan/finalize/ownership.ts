import {
  Annotations,
  controllerReference,
  isTerminating,
  type JsonObject,
  kindKey,
  Kinds,
  type KubeObject,
  referencedController,
  refOf,
} from '#contracts';
import { buildIdOfObject } from '../../model/deployment.js';
import { buildLabels, tetherName } from '../../model/names.js';
import {
  drainsOnDelete,
  isTether,
  looseAnnotations,
  looseOwnerOf,
  NOT_LOOSE,
} from '../../model/ownership.js';
import { deploymentsOf, type Stage, type View } from '../../model/stage.js';
import { intentFor } from '../../model/state.js';
import { annotating, applying, deleting } from '../intents/writes.js';

function tetherOf({ namespace, name }: View, worker: KubeObject): JsonObject {
  const { apiVersion, kind } = Kinds.ControllerRevision;
  const { uid } = worker.metadata;
  const metadata = {
    name: tetherName(name, uid),
    namespace,
    labels: buildLabels(name, ''),
    annotations: { [Annotations.owner]: uid },
    ownerReferences: [controllerReference(worker)],
  };
  return { apiVersion, kind, metadata, revision: 1, data: {} };
}

function* planTether(view: View, worker: KubeObject): Stage {
  if (isTerminating(worker) || view.unwatchedKinds.includes(kindKey(Kinds.ControllerRevision))) return;
  const live = view.copies.find(
    (object) => isTether(object) && object.metadata.name === tetherName(view.name, worker.metadata.uid),
  );
  const want = { buildID: null, cause: view.state.worker?.cause };
  if (drainsOnDelete(view) && !live) {
    const reason = 'Under onDelete: Drain, this object tells an orphaning delete from any other.';
    yield { want: { ...applying(tetherOf(view, worker), undefined), ...want, reason } };
  } else if (live && !drainsOnDelete(view) && !isTerminating(live)) {
    yield { want: { ...deleting(live), ...want, reason: 'The worker no longer has onDelete: Drain.' } };
  }
}

/** Has the worker own its Deployments in the way that its `onDelete` needs. Copies follow by being applied. */
export function* planOwnership(view: View, worker: KubeObject): Stage {
  yield* planTether(view, worker);
  const drains = drainsOnDelete(view);
  const { uid } = worker.metadata;
  for (const buildID of view.live.keys()) {
    for (const live of deploymentsOf(view, buildID)) {
      const ownerNow = drains ? referencedController(live)?.uid : looseOwnerOf(live);
      if (ownerNow !== uid || isTerminating(live)) continue;
      const others = live.metadata.ownerReferences?.filter((owner) => owner.uid !== uid) ?? [];
      const owners = drains ? others : [...others, controllerReference(worker)];
      const metadata = {
        ownerReferences: owners.length > 0 ? owners : null,
        annotations: drains ? looseAnnotations(uid) : NOT_LOOSE,
      };
      const reason = `Build ${buildID} is ${drains ? 'not ' : ''}left to the garbage collector: onDelete is ${drains ? 'Drain' : 'Immediate'}.`;
      yield { want: { ...annotating({ metadata }, live), buildID, reason, cause: view.state.worker?.cause } };
    }
  }
}

/**
 * Does for what is loosely owned as the garbage collector does in an orphaning delete, so that a new worker of the name
 * can adopt it. That is also the fate of what outlives its worker in any other way. True until it is done, or fails.
 */
export function* cutLoose({ worker, state, deployments, copies }: View): Stage<boolean> {
  const keeper = state.worker?.deletion === 'orphaning' ? undefined : worker?.metadata.uid;
  const left = [...deployments, ...copies].filter(
    (object) => !isTerminating(object) && ![undefined, keeper].includes(looseOwnerOf(object)),
  );
  // Until all else is free, the tether still has to say why.
  const due = left.every(isTether) ? left : left.filter((object) => !isTether(object));
  for (const live of due) {
    const write = isTether(live)
      ? deleting(live)
      : annotating({ metadata: { annotations: NOT_LOOSE } }, live);
    const reason = 'Its worker was deleted without it.';
    yield { want: { ...write, buildID: buildIdOfObject(live) || null, reason, cause: state.worker?.cause } };
  }
  return due.some((live) => !intentFor(state, refOf(live))?.failure);
}
