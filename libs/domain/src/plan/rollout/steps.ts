import type { CheckResult, WorkerProblem } from '#contracts';
import { kubeTime } from '../../data/time.js';
import { commandLine } from '../../model/advice.js';
import { reached, type View } from '../../model/stage.js';
import type { Judgement } from './judge.js';
import { presentStep, stepEndsAt, stepsOf } from './progress.js';
import { type Held, type Rolling, type RoutingStep, take } from './routing.js';

export function promotion({ state: { rollout } }: View, buildID: string, why: string): RoutingStep {
  const cause = (rollout?.promotion ?? rollout)?.cause;
  return { buildID, move: { type: 'setCurrent', to: buildID }, what: `becomes Current: ${why}`, cause };
}

/** Checks that share a source are silent for one reason. */
function describeSilence(lacking: readonly CheckResult[]): string {
  const reasons = new Set(lacking.map(({ message }) => message));
  const named = (reason: string | undefined): string[] =>
    lacking.flatMap(({ name, message }) => (message === reason ? name : []));
  return [...reasons].map((reason) => `${named(reason).join(', ')}: ${reason}`).join(' ');
}

/** What the present step waits for, if anything. */
function* holdStep(view: View, rolling: Rolling, { gate, findings }: Judgement): Held {
  const { state, now } = view;
  const step = presentStep(state, rolling);
  if (!step || !state.rollout || state.rollout.promotion) return undefined;
  const { ramping, percentage } = rolling.described.routing;
  const subject = `Build ${ramping} takes ${percentage}% of new workflows. Step ${state.rollout.step} of ${stepsOf(rolling).length}`;
  const hold = (reason: WorkerProblem['reason'], what: string): WorkerProblem => ({
    reason,
    message: `${subject} ${what} ${commandLine(view, 'promote')} ends the step.`,
  });

  const endsAt = stepEndsAt(state, rolling);
  if (!(yield* reached(endsAt, now))) return hold('Ramping', `holds until ${kubeTime(endsAt)}.`);
  if (gate) return hold('Ramping', `waits for its gate. ${gate.message}`);
  const approval = step.approval ? hold('WaitingForApproval', 'needs an approval.') : undefined;
  if (approval && state.rollout.awaitsApproval) return approval;
  if (findings?.isOpen) {
    const { reason, message = '' } = state.readiness ?? {};
    const stands = (reason === 'Ramping' || reason === 'WaitingForData') && message.startsWith(subject);
    return stands ? { reason, message } : hold('Ramping', 'waits for a last look by its checks.');
  }
  if (!findings?.lacking.length) return approval;
  const advice = 'Give the checks their data, or set analysis.onNoData to Proceed.';
  return hold('WaitingForData', `waits for data. ${describeSilence(findings.lacking)} ${advice}`);
}

/** One step at a time, and then the promotion. */
export function* takeNextStep(view: View, rolling: Rolling, buildID: string, judgement: Judgement): Held {
  const held = yield* holdStep(view, rolling, judgement);
  if (held) return held;
  const { rollout } = view.state;
  const [steps, done] = [stepsOf(rolling), rollout?.step ?? 0];
  const percentage = steps[done]?.rampPercentage;
  if (percentage === undefined) {
    const why = rollout?.promotion
      ? 'a Promote has ended its last step'
      : 'it has held every step of its ramp';
    return yield* take(view, rolling, promotion(view, buildID, why));
  }
  return yield* take(view, rolling, {
    buildID,
    move: { type: 'setRamp', to: buildID, percentage },
    what: `ramps to ${percentage}%: step ${done + 1} of ${steps.length}`,
    cause: (rollout?.promotion ?? rollout)?.cause,
  });
}
