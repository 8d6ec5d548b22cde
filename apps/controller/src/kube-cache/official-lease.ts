import { Kinds, type KubeObject, numberAt, OFFICIAL_LEASE, stringAt } from '#contracts';
import { parseTime } from '#domain';
import { hasStatus, type ObjectCache } from '#kube';
import { FaultLog } from '#platform';
import type { Watches } from './watches.js';

function renewTimeOf(lease: KubeObject | undefined): number {
  return parseTime(stringAt(lease, 'spec', 'renewTime')) ?? 0;
}

/** The official controller's leader election. Two controllers of one worker would undo each other's writes. */
export class OfficialLease {
  readonly cache: ObjectCache;
  private readonly log: FaultLog;
  private cancelReview: (() => void) | undefined;
  /** By this machine's clock: a holder whose own runs behind is live for as long as it renews. */
  private seenRenewedAt = 0;

  constructor(
    private readonly watches: Watches,
    private readonly namespace: string,
  ) {
    this.log = new FaultLog(watches.logger, 'writing nothing');
    const selector = { fieldSelector: `metadata.name=${OFFICIAL_LEASE}` };
    this.cache = watches.start(Kinds.Lease, {
      namespaces: [namespace],
      selector,
      changed: (before, after) => {
        if (before && renewTimeOf(after) > renewTimeOf(before)) this.seenRenewedAt = Date.now();
        else if (renewTimeOf(after) < renewTimeOf(before)) this.seenRenewedAt = 0;
        this.review();
      },
    });
  }

  /** Why Slipway must not write. An install without the right to see the Lease has been warned, and goes on. */
  get obstacle(): string | undefined {
    const { fault } = this.cache;
    return (
      this.log.fault ?? (fault === undefined || hasStatus(fault, 403) ? undefined : 'cannot watch leases')
    );
  }

  private review(): void {
    const lease = this.cache.get(this.namespace, OFFICIAL_LEASE);
    const holder = stringAt(lease, 'spec', 'holderIdentity');
    const renewedAt = Math.max(renewTimeOf(lease), this.seenRenewedAt);
    const left = renewedAt + (numberAt(lease, 'spec', 'leaseDurationSeconds') ?? 0) * 1000 - Date.now();
    this.cancelReview?.();
    if (holder && left > 0) {
      this.log.failed(
        `the official controller (${holder}) holds the Lease ${this.namespace}/${OFFICIAL_LEASE}; ` +
          'stop it, or run Slipway with --mode companion',
      );
      this.cancelReview = this.watches.scope.after(Math.min(left, 60_000), () => this.review());
    } else if (this.log.fault) {
      this.log.recovered();
      this.watches.allDue();
    }
  }
}
