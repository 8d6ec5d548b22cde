import { Kinds, type Readiness, type TemplateFacts, type TypeMeta } from '#contracts';
import { place, type WorkerState } from '#domain';
import type { PlacedState } from '#store';

/** Stands in for a message that could quote an object which the caller may not read. */
export const WITHHELD = 'the details are only for those who may get this kind';

export function withholdProblem<T extends TemplateFacts>(template: T): T {
  return { ...template, problem: template.problem && { ...template.problem, message: WITHHELD } };
}

/** A worker that is blocked by a refused write, or by its config, repeats what was said of it. */
export function quotedByReadiness(readiness: Readiness | null): TypeMeta | undefined {
  if (readiness?.reason === 'WaitingForConfig') return Kinds.ConfigMap;
  return [Kinds.Deployment, Kinds.Service].find(({ kind }) =>
    new RegExp(`^${kind} \\S+: `).test(readiness?.message ?? ''),
  );
}

/** The kinds of object that a state's messages could quote. */
export function quotedKinds({ templates, intents, readiness }: WorkerState): TypeMeta[] {
  return [
    ...[readiness].flatMap((it) => quotedByReadiness(it) ?? []),
    ...templates.filter(({ problem }) => problem).map(({ renders }) => renders),
    ...intents.filter(({ failure }) => failure).map(({ resource }) => resource),
  ];
}

function withholdQuotes(state: WorkerState, mayRead: (type: TypeMeta) => boolean): WorkerState {
  const { readiness } = state;
  const quoted = quotedByReadiness(readiness);
  return {
    ...state,
    readiness: readiness && quoted && !mayRead(quoted) ? { ...readiness, message: WITHHELD } : readiness,
    templates: state.templates.map((t) => (mayRead(t.renders) ? t : withholdProblem(t))),
    intents: state.intents.map((intent) =>
      intent.failure && !mayRead(intent.resource)
        ? { ...intent, failure: { ...intent.failure, message: WITHHELD } }
        : intent,
    ),
  };
}

/** A held placement's reason quotes its template's problem, so the reasons are worded anew where one is withheld. */
export function withholdFrom(worker: PlacedState, mayRead: (type: TypeMeta) => boolean): PlacedState {
  const state = withholdQuotes(worker.state, mayRead);
  const quotes = state.templates.some(({ problem, renders }) => problem && !mayRead(renders));
  return { ...worker, state, placements: quotes ? place(state) : worker.placements };
}
