import type { CheckResult, TemporalEndpoint } from '#contracts';
import type { Evidence } from '../../model/evidence.js';

/** The time in which the target takes work that it can be judged by: one ramp, or the watch after its promotion. */
export interface Trial {
  since: number;
  /** The build that it replaces. */
  baseline: string | null;
  /** The target has only just had its first work, so all that its processes have counted is of this trial. */
  hasJustBegun: boolean;
  /** A person has set the target's earlier failures aside. */
  forgives: boolean;
}

/** What the checks of one pass are about. */
export interface Scope {
  buildID: string;
  endpoint: TemporalEndpoint;
  /** When the rollout began, or a person last set a failure aside. */
  since: number;
  trial: Trial | undefined;
  /** The end of the step or the watch, which only a look from after it may allow. */
  dueAt: number;
}

export interface Terms extends Scope {
  interval: number;
  minSamples: number;
}

/** What one check has found. */
export interface Look extends Partial<Pick<Evidence, 'tallies' | 'restarts'>> {
  verdict: Omit<CheckResult, 'name'>;
  /** A reading is on its way, or a failure is being confirmed. No step ends meanwhile. */
  isOpen: boolean;
  /** Not even a Promote ends a step then. */
  isConfirming?: boolean;
  /** It lacks data, and what it has is alarming: the data of another check does not make up for it. */
  holds?: 'always' | 'unless Proceed';
}

export function noData(message: string, isOpen = false): Look {
  return { verdict: { result: 'NoData', message }, isOpen };
}

export const UNREAD = noData('Its first reading is on its way.', true);
export const NO_TRIAL = noData('The build takes no work yet.');
