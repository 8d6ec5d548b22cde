import type { Change, DeploymentDescription, Link, OperationOf } from '#contracts';
import type { Pass, Want } from '../decide/pass.js';
import { temporalDeployment } from '../decide/writes.js';

type Move =
  Pick<OperationOf<'setCurrent'>, 'type' | 'to'> | Pick<OperationOf<'setRamp'>, 'type' | 'to' | 'percentage'>;

/** A routing write on the state that was described, with the token that makes it fail on any other. */
export function routing(
  pass: Pass,
  link: Link,
  described: DeploymentDescription,
  move: Move,
  claim: boolean,
): Pick<Want, 'operation' | 'resource' | 'diff' | 'confirm'> {
  const { conflictToken, manager, routing: before } = described;
  const changes: Change[] = [
    ...(claim ? [{ path: 'managerIdentity', from: manager || null, to: pass.seen.settings.identity }] : []),
    ...(move.type === 'setCurrent'
      ? [{ path: 'currentVersion', from: before.current, to: move.to }]
      : [
          { path: 'rampingVersion', from: before.ramping, to: move.to },
          { path: 'rampPercentage', from: before.percentage, to: move.percentage },
        ]),
  ];
  return {
    operation: { ...move, link, conflictToken, claim },
    resource: temporalDeployment(pass),
    diff: () => changes.filter(({ from, to }) => from !== to),
    confirm: () => pass.seen.ask({ about: 'deployment', link }, 'now').value?.conflictToken === conflictToken,
  };
}
