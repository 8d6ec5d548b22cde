import type { Actor, TemporalEndpoint } from '#contracts';
import { same } from '../../data/digest.js';
import { type BuildSpec, revised, toRecorded } from '../../model/build-spec.js';
import { latestCause } from '../../model/cause.js';
import { lastWriter } from '../../model/managed-fields.js';
import { type Precondition, record, type Stage, type View } from '../../model/stage.js';
import { freeName } from './create.js';
import { followEndpoint } from './endpoint.js';
import type { Target } from './target.js';

export interface Revision {
  spec: BuildSpec;
  requires?: Precondition;
}

/** By Build ID. */
export type Revisions = ReadonlyMap<string, Revision>;

/** Another worker, applied at the same moment, has taken the name between its choice and the create. */
function withFreeName(view: View, buildID: string, spec: BuildSpec): BuildSpec {
  const [first, ...others] = spec.deployments;
  if (view.live.has(buildID) || !view.takenNames.includes(first.name)) return spec;
  return { ...spec, deployments: [{ ...first, name: freeName(view, buildID) }, ...others] };
}

/** Whose edit the change follows. */
function editorOf({ state, connection }: View, known: BuildSpec, spec: BuildSpec): Actor | undefined {
  const { ref, connection: before } = known.endpoint;
  if (connection.object && same(ref, spec.endpoint.ref) && !same(before, spec.endpoint.connection))
    return lastWriter(connection.object, ['spec']);
  const configs = spec.sourceHash === known.sourceHash ? [] : spec.configs;
  const templates = state.templates.filter(({ name }) => configs.includes(name));
  return latestCause(state.worker?.cause, ...templates.map(({ cause }) => cause))?.actor;
}

/** The spec that each build should have: the target's follows the worker's, and the others at most its connection. */
export function* planRevisions(
  view: View,
  target: Target,
  asked: TemporalEndpoint | undefined,
): Stage<Revisions> {
  const revisions = new Map<string, Revision>();
  for (const build of view.state.builds) {
    const { buildID, spec: known, nextSpec } = build;
    if (!known) continue;
    let { spec = known, requires } = buildID === target.buildID ? target : {};
    if (asked && (target.buildID || view.state.drain) && buildID !== target.buildID) {
      const moved = yield* followEndpoint(view, build, known.endpoint, asked, false);
      if (moved && moved.endpoint !== known.endpoint) spec = revised({ ...known, endpoint: moved.endpoint });
      requires = moved?.requires;
    }
    spec = withFreeName(view, buildID, spec);
    revisions.set(buildID, { spec, requires });
    if (spec.revision === known.revision && spec.deployments[0].name === known.deployments[0].name) continue;

    const [recipe, circumstances] = [toRecorded(spec), { buildID, actor: editorOf(view, known, spec) }];
    if (view.live.has(buildID)) {
      if (spec.revision !== nextSpec?.revision) yield record('BuildChangePlanned', { recipe }, circumstances);
    } else if (!requires) yield record('BuildRecorded', { origin: 'updated', recipe }, circumstances);
  }
  return revisions;
}
