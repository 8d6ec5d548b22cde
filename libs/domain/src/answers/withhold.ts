import type { TemplateFacts, TypeMeta } from '#contracts';
import type { WorkerState } from '../state/state.js';

/** Stands in for a message that could quote an object which the caller may not read. */
export const WITHHELD = 'the details are only for those who may get this kind';

export function withholdProblem<T extends TemplateFacts>(template: T): T {
  return { ...template, problem: template.problem && { ...template.problem, message: WITHHELD } };
}

/** The kinds of object that a state's messages could quote. */
export function quotedKinds({ templates, intents }: WorkerState): TypeMeta[] {
  return [
    ...templates.filter(({ problem }) => problem).map(({ renders }) => renders),
    ...intents.filter(({ failure }) => failure).map(({ resource }) => resource),
  ];
}

export function withholdQuotes(state: WorkerState, mayRead: (type: TypeMeta) => boolean): WorkerState {
  return {
    ...state,
    templates: state.templates.map((t) => (mayRead(t.renders) ? t : withholdProblem(t))),
    intents: state.intents.map((intent) =>
      intent.failure && !mayRead(intent.resource)
        ? { ...intent, failure: { ...intent.failure, message: WITHHELD } }
        : intent,
    ),
  };
}
