import { type DeploymentDescription, describeErrors, type KubeObject, type WorkerProblem } from '#contracts';
import { same } from '../data/digest.js';
import { type CopyPlan, tendCopies } from '../placement/copies.js';
import { configReferences } from '../render/config-references.js';
import { rollOut } from '../rollout/rollout.js';
import { recordPhases } from '../sunset/phases.js';
import { advanceSunsets, finishSunsets, removeAbandoned } from '../sunset/sunset.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { adoptBuilds } from '../versions/adopt.js';
import { planRevisions, tendDeployments } from '../versions/deployments.js';
import { homeOf } from '../versions/link.js';
import { observeBuilds, observeRouting } from '../versions/observe.js';
import { isHalfRouted } from '../versions/status.js';
import { chooseTarget, type Target } from '../versions/target.js';
import { readWorker, readWorkerBasics } from '../versions/worker.js';
import type { Pass } from './pass.js';

/** How far a worker has come, for its status. */
export interface Standing {
  target: Target;
  described: DeploymentDescription | undefined;
  /** What keeps the target from being made or observed. */
  problem?: WorkerProblem;
  /** What keeps routing from moving to it. */
  held?: WorkerProblem;
  copies: CopyPlan;
}

/** The whole life of a worker that is not being deleted. Whatever is wrong with its spec, what runs is still served. */
export function runWorker(pass: Pass, owner: KubeObject, templates: readonly ExaminedTemplate[]): Standing {
  const { value: worker, errors = [] } = readWorker(owner);
  const basics = readWorkerBasics(owner).value;
  const home = basics && homeOf(pass, basics);
  const link = home?.value;

  adoptBuilds(pass, { basics, worker, home: link });
  const routed = link && observeRouting(pass, link);
  const target: Target =
    worker && home
      ? chooseTarget(pass, { worker, templates, home })
      : { problem: { reason: 'InvalidSpec', message: describeErrors(errors) } };
  observeBuilds(pass);

  // Which builds are old is only known beside a target.
  const retiring = target.buildID === undefined ? undefined : worker;
  recordPhases(pass, retiring);
  if (retiring) finishSunsets(pass, retiring);

  const revisions = planRevisions(pass, target, link);
  const copies = tendCopies(pass, {
    templates,
    recipeOf: (buildID) => revisions.get(buildID)?.recipe,
    configuredTarget:
      worker && target.recipe && target.buildID !== undefined
        ? { buildID: target.buildID, references: configReferences(worker.podTemplate) }
        : undefined,
    service: worker?.service,
  });
  tendDeployments(pass, revisions, { owner, worker, copies });
  if (retiring) advanceSunsets(pass, retiring, copies);
  removeAbandoned(pass);

  const build = pass.build(target.buildID);
  const described = routed?.value ?? undefined;
  const upToDate =
    build?.recipe && build.recipe.revision === target.recipe?.revision && same(build.recipe.link, link);
  const routable =
    build && described && (!pass.doubted.has(build.buildID) || isHalfRouted(described, build.buildID));
  const held =
    worker && link && upToDate && routable
      ? rollOut(pass, { rollout: worker.rollout, target: build, link, described })
      : undefined;
  return { target, described, problem: target.problem ?? routed?.problem, held, copies };
}
