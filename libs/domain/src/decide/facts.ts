import { isTerminating, type KubeObject, type Warning, type WorkerFacts } from '#contracts';
import { same } from '../data/digest.js';
import { lastWriter } from '../data/managed-fields.js';
import { type ExaminedTemplate, examineTemplates } from '../templates/examine.js';
import { readWorker } from '../versions/worker.js';
import { recordGap } from './gap.js';
import type { Pass } from './pass.js';

export const UNKNOWN_WRITER = { source: 'kubernetes', name: null } as const;

export function forgetBuild(pass: Pass, buildID: string): void {
  pass.emit('VersionStatusChanged', { from: pass.build(buildID)?.status ?? null, to: null }, { buildID });
}

function workerFacts(pass: Pass, object: KubeObject): WorkerFacts {
  const worker = readWorker(object).value;
  return {
    uid: object.metadata.uid,
    generation: object.metadata.generation ?? 0,
    mode: pass.seen.settings.mode,
    strategy: worker?.rollout.strategy ?? null,
    replicas: worker?.replicas ?? null,
    drainingReplicas: pass.seen.settings.mode === 'standalone' ? (worker?.drainingReplicas ?? null) : null,
  };
}

/** Records the worker as it is. Another UID under the same name ends one incarnation and starts the next. */
export function recordWorker(pass: Pass): void {
  const { worker: object } = pass.seen;
  const remembered = pass.state.version;
  if (pass.state.worker && pass.state.worker.uid !== object?.metadata.uid) {
    for (const { buildID } of pass.state.builds) forgetBuild(pass, buildID);
    pass.emit('WorkerDeleted', {}, { actor: UNKNOWN_WRITER });
  }
  if (!object) return;

  const { cause: _cause, deletion: _deletion, ...known } = pass.state.worker ?? {};
  const facts = workerFacts(pass, object);
  if (!same(known, facts)) {
    const actor = isTerminating(object) ? UNKNOWN_WRITER : lastWriter(object, ['spec']);
    pass.emit('WorkerObserved', facts, { actor });
  }
  recordGap(pass, remembered);
}

export function recordTemplates(pass: Pass): ExaminedTemplate[] {
  const { templates, settings, support, configMap } = pass.seen;
  for (const { name, kind, uid } of pass.state.templates) {
    if (templates.some(({ metadata }) => metadata.uid === uid)) continue;
    pass.emit('TemplateRemoved', { name, kind }, { actor: UNKNOWN_WRITER });
  }
  const environment = { allowedKinds: settings.allowedKinds, support, configMap };
  const examined = examineTemplates(
    templates,
    environment,
    pass.state.templates.map(({ uid }) => uid),
  );
  for (const { object, facts, body } of examined) {
    if (body) pass.digest(body);
    const { cause: _cause, ...known } = pass.state.templates.find(({ uid }) => uid === facts.uid) ?? {
      generation: 0,
    };
    if (same(known, facts)) continue;
    // The object says who wrote its spec, but not who deleted it or changed its sources.
    const edited = known.generation !== facts.generation && !facts.deleting;
    pass.emit('TemplateObserved', facts, { actor: edited ? lastWriter(object, ['spec']) : UNKNOWN_WRITER });
  }
  return examined;
}

export function recordWarnings(pass: Pass, warnings: readonly Warning[]): void {
  const among = (list: readonly Warning[], warning: Warning): boolean =>
    list.some((other) => same(other, warning));
  for (const warning of pass.state.warnings)
    if (!among(warnings, warning)) pass.emit('WarningCleared', warning);
  for (const warning of warnings)
    if (!among(pass.state.warnings, warning)) pass.emit('WarningRaised', warning);
}
