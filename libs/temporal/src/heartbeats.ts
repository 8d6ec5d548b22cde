import type { Heartbeat } from '#contracts';
import { toHeartbeat } from './convert.js';
import { orNull } from './errors.js';
import { quoted } from './query.js';
import type { ReadOptions, Session } from './session.js';

const MAX_BATCH = 100;

interface Version {
  deployment: string;
  buildID: string;
}

interface Batch {
  askers: (Version & { sent: () => void })[];
  heard: Promise<[deployment: string, Heartbeat][]>;
}

/** What workers last said of themselves. */
export class HeartbeatReader {
  private gathering: Batch | undefined;

  constructor(private readonly session: Session) {}

  /** One call for all the builds, so that their counts are of one moment. */
  async now(deployment: string, buildIDs: readonly string[], sent: () => void): Promise<Heartbeat[]> {
    const versions = buildIDs.map((buildID) => ({ deployment, buildID }));
    return (await this.list(versions, { sent })).map(([, heartbeat]) => heartbeat);
  }

  /** When no count needs the turn, and in one call with all other versions that wait for theirs. */
  async atLeisure(deployment: string, buildID: string, sent: () => void): Promise<Heartbeat[]> {
    if (!this.gathering || this.gathering.askers.length === MAX_BATCH) this.gathering = this.newBatch();
    const { askers, heard } = this.gathering;
    askers.push({ deployment, buildID, sent });
    return (await heard).flatMap(([name, heartbeat]) =>
      name === deployment && heartbeat.buildID === buildID ? heartbeat : [],
    );
  }

  private newBatch(): Batch {
    const { counts, visibility } = this.session.budget;
    const askers: Batch['askers'] = [];
    const heard = counts.takeSpare().then(() => {
      if (this.gathering?.askers === askers) this.gathering = undefined;
      return this.list(askers, { limit: visibility, sent: () => askers.forEach(({ sent }) => sent()) });
    });
    return { askers, heard };
  }

  private async list(versions: readonly Version[], { limit, sent }: ReadOptions): Batch['heard'] {
    const { session } = this;
    const { namespace } = session;
    const query = versions
      .map(
        ({ deployment, buildID }) =>
          `(DeploymentName = ${quoted(deployment)} AND BuildId = ${quoted(buildID)})`,
      )
      .join(' OR ');
    const heard: Awaited<Batch['heard']> = [];
    for (let nextPageToken: Uint8Array | undefined; nextPageToken?.length !== 0;) {
      const request = { namespace, query, pageSize: 500, nextPageToken };
      const page = await session.read('ListWorkers', (s) => s.listWorkers(request), {
        limit,
        sent: nextPageToken ? undefined : sent,
      });
      // The API says that lists will lose their counts, which then only a description of each worker has.
      const infos =
        page.workersInfo.length > 0
          ? page.workersInfo
          : await Promise.all(
              page.workers.map(async ({ workerInstanceKey }) => {
                const worker = { namespace, workerInstanceKey };
                return (
                  await orNull(session.read('DescribeWorker', (s) => s.describeWorker(worker), { limit }))
                )?.workerInfo;
              }),
            );
      for (const info of infos) {
        const heartbeat = info?.workerHeartbeat;
        if (heartbeat)
          heard.push([heartbeat.deploymentVersion?.deploymentName ?? '', toHeartbeat(heartbeat)]);
      }
      ({ nextPageToken } = page);
    }
    return heard.toSorted(([, a], [, b]) => (a.instance < b.instance ? -1 : 1));
  }
}
