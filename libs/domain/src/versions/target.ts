import type { Link, Recipe, WorkerProblem } from '#contracts';
import { SECOND } from '../data/time.js';
import type { Answer } from '../decide/observation.js';
import type { Pass } from '../decide/pass.js';
import { adoptedHashOf } from '../render/build-id.js';
import { configReferences } from '../render/config-references.js';
import { deploymentName } from '../render/names.js';
import { type Build, hasWork, isRouted } from '../state/state.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { baseOf } from './bases.js';
import { follow, type Move } from './link.js';
import { buildIdOfObject, replicasOf } from './live.js';
import { composePod, missingConfig, revised, type Source, sourceOf } from './recipe.js';
import type { Worker } from './worker.js';

export interface Target {
  /** Absent until it can be computed. */
  buildID?: string;
  /** What its Deployment should be made from. Absent while there is a problem. */
  recipe?: Recipe;
  confirm?: Move['confirm'];
  problem?: WorkerProblem;
}

export interface TargetInput {
  worker: Worker;
  templates: readonly ExaminedTemplate[];
  home: Answer<Link>;
}

const CONFIG_SETTLES = 10 * SECOND;

function waitingForConfig(missing: string[]): WorkerProblem | undefined {
  if (missing.length === 0) return undefined;
  return { reason: 'WaitingForConfig', message: `Waiting for config: ${missing.join('; ')}.` };
}

function isMadeFrom(recipe: Recipe, worker: Worker, source: Source): boolean {
  if (recipe.adoptedHash === null) return recipe.sourceHash === source.sourceHash;
  return recipe.adoptedHash === adoptedHashOf(worker.podTemplate, recipe.link.connection);
}

/** The official controller computes other Build IDs, so its builds are recognised by their pod templates. */
function recognise(pass: Pass, worker: Worker, source: Source): string {
  if (worker.customBuildID || pass.build(source.buildID)) return source.buildID;
  const { target, routing, builds } = pass.state;
  const twins = builds.filter(({ recipe }) => recipe?.adoptedHash && isMadeFrom(recipe, worker, source));
  const preferred = [target, pass.reportedTarget(), routing?.ramping, routing?.current];
  const chosen = preferred.find((buildID) => twins.some((twin) => twin.buildID === buildID));
  return chosen ?? twins.at(-1)?.buildID ?? source.buildID;
}

export function isDeletable(pass: Pass, build: Build): boolean {
  const deployment = pass.deployment(build.buildID);
  return build.status === 'Drained' && !build.pinned && (!deployment || replicasOf(deployment) === 0);
}

/** It has neither pods nor a version, and is forgotten once Temporal has confirmed that. */
function isOnlyRecorded(pass: Pass, { buildID, status }: Build): boolean {
  return status === 'NotRegistered' && !pass.deployment(buildID);
}

function tooManyVersions(pass: Pass): WorkerProblem | undefined {
  const { maxVersions } = pass.seen.settings;
  const kept = pass.state.builds.filter(
    (build) => !isRouted(build.status) && !isDeletable(pass, build) && !isOnlyRecorded(pass, build),
  ).length;
  if (kept < maxVersions) return undefined;
  const message = `${kept} old builds cannot be deleted yet, and --max-versions is ${maxVersions}. The new build waits.`;
  return { reason: 'TooManyVersions', message };
}

type Pods = Pick<Recipe, 'podTemplate' | 'configs' | 'base' | 'sourceHash' | 'adoptedHash'>;

function newPods(pass: Pass, { worker, templates }: TargetInput, source: Source): Answer<Pods> {
  const base = baseOf(pass, 'PodTemplate');
  if (base.problem) return base;
  const { podTemplate, configs } = composePod(pass.seen.name, worker, source, base.value.template);
  const problem = waitingForConfig(missingConfig(templates, configs));
  if (problem) return { problem };
  const { sourceHash } = source;
  return {
    value: {
      podTemplate: pass.digest(podTemplate),
      configs,
      base: base.value.facts,
      sourceHash,
      adoptedHash: null,
    },
  };
}

function nameFor(pass: Pass, buildID: string): string {
  const taken = [
    ...pass.state.builds.map(({ recipe }) => recipe?.deploymentName),
    ...pass.seen.deployments
      .filter((other) => buildIdOfObject(other) !== buildID)
      .map(({ metadata }) => metadata.name),
  ];
  // `a` with build `b-c` and `a-b` with build `c` would share a name too.
  return deploymentName(
    pass.seen.name,
    buildID,
    (name) => taken.includes(name) || pass.seen.isAnothersDeployment(name),
  );
}

function createBuild(pass: Pass, input: TargetInput, source: Source, link: Link): Target {
  const { buildID } = source;
  const pods = newPods(pass, input, source);
  const unusable = pass.seen.ask({ about: 'deployment', link }, 'idle').problem;
  const problem =
    pods.problem ??
    (input.worker.service ? baseOf(pass, 'ServiceTemplate').problem : undefined) ??
    // Without its Secret a pod cannot start. A server that is merely down is no reason to wait.
    (unusable?.reason === 'AuthSecretInvalid' ? unusable : undefined) ??
    tooManyVersions(pass);
  if (problem || !pods.value) return { problem };
  const settings = pass.digest(input.worker.settings);
  const recipe = revised({ ...pods.value, deploymentName: nameFor(pass, buildID), settings, link });
  const circumstances = { buildID, actor: pass.state.worker?.cause.actor };
  pass.emit('BuildRecorded', { origin: 'created', recipe }, circumstances);
  pass.emit('VersionStatusChanged', { from: null, to: 'NotRegistered' }, circumstances);
  return { recipe };
}

/** Helm applies ConfigMaps before workers, so new values for a fixed Build ID may be meant for the next one. */
function unsettledConfig(pass: Pass, worker: Worker, build: Build): WorkerProblem | undefined {
  const references = configReferences(worker.podTemplate);
  const changes = pass.state.templates
    .filter(({ name }) => references.includes(name))
    .map(({ cause }) => cause.at);
  const mayHaveWork = build.stale || hasWork(build.status);
  if (!mayHaveWork || pass.reached(Math.max(0, ...changes) + CONFIG_SETTLES)) return undefined;
  const message = `Build ${build.buildID} takes new values after 10 s, unless its Build ID changes with them.`;
  return { reason: 'WaitingForConfig', message };
}

function reviseBuild(
  pass: Pass,
  input: TargetInput,
  source: Source,
  build: Build,
  known: Recipe,
  home: Link,
): Target {
  const isUnchanged = isMadeFrom(known, input.worker, source);
  const unsettled = !isUnchanged && source.versioned && unsettledConfig(pass, input.worker, build);
  if (unsettled) return { problem: unsettled };
  const pods = isUnchanged ? { value: known } : newPods(pass, input, source);
  if (!pods.value) return { problem: pods.problem };
  const { link, confirm, problem } = follow(pass, build, known.link, home);
  const settings = pass.digest(input.worker.settings);
  const recipe = revised({ ...pods.value, deploymentName: known.deploymentName, settings, link });
  return { recipe: recipe.revision === known.revision ? known : recipe, confirm, problem };
}

/** Works out which build the worker's spec asks for, and records it if it is new. */
export function chooseTarget(pass: Pass, input: TargetInput): Target {
  const { worker, templates, home } = input;
  const waiting = waitingForConfig(missingConfig(templates, configReferences(worker.podTemplate)));
  if (waiting) return { problem: waiting };

  const computed = sourceOf(worker, templates);
  const buildID = recognise(pass, worker, computed);
  const source = { ...computed, buildID };
  if (pass.state.target !== buildID) {
    pass.emit(
      'TargetChanged',
      { from: pass.state.target, to: buildID },
      { buildID, actor: pass.state.worker?.cause.actor },
    );
  }
  if (home.problem) return { buildID, problem: home.problem };
  const build = pass.build(buildID);
  return {
    buildID,
    ...(build?.recipe
      ? reviseBuild(pass, input, source, build, build.recipe, home.value)
      : createBuild(pass, input, source, home.value)),
  };
}
