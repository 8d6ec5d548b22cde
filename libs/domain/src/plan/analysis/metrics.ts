import type { Check } from '#contracts';
import { readSince } from '../../model/read.js';
import { identify, type Stage, type View } from '../../model/stage.js';
import { fillTokens } from '../../render/copy.js';
import { type Look, noData, type Terms, UNREAD } from './scope.js';

/** Each series of the query's result must be within the bounds. The one that is closest to failing is shown. */
export function* queryMetric(view: View, terms: Terms, text: string, bounds: Check): Stage<Look> {
  const { min = -Infinity, max = Infinity } = bounds;
  const { buildID, endpoint, interval, dueAt } = terms;
  const { temporalNamespace } = endpoint;
  const { stripTemporalPrefix } = view.settings;
  const query = fillTokens(text, { ...identify(view, buildID), temporalNamespace, stripTemporalPrefix });
  const question = { about: 'metric', query, occasion: terms.trial?.since } as const;
  const { value: answer, isLate } = yield* readSince(view, question, interval, dueAt);
  if (!answer) return UNREAD;
  if ('silent' in answer) return noData(answer.silent, isLate);

  const values = answer.values.filter((value) => !Number.isNaN(value)).toSorted((a, b) => a - b);
  const [lowest, highest] = [values[0], values.at(-1)];
  if (lowest === undefined || highest === undefined)
    return noData(
      `Prometheus gives ${answer.values.length > 0 ? 'NaN' : 'no series'} for its query.`,
      isLate,
    );
  const worst = lowest < min || bounds.max === undefined ? lowest : highest;
  const figures = { value: Number.isFinite(worst) ? worst : undefined, samples: values.length };
  if (worst >= min && worst <= max) return { verdict: { result: 'Passing', ...figures }, isOpen: isLate };
  const message = `Its query gives ${worst}, which is ${worst < min ? `below the min of ${min}` : `above the max of ${max}`}.`;
  return { verdict: { result: 'Failing', ...figures, message }, isOpen: false };
}
