import type { ChunkHook, GrpcCall, KubeRequest } from '../../support/index.js';
import type { Replica } from './replica.js';
import { kubeWrite, postgresWrite, temporalWrite, type WriteKind } from './writes.js';

/** `drop` never lets the write land. `after` gets the HTTP status, or what Postgres answered. */
export type Verdict = 'drop' | { after?: (answer?: number | string) => unknown; dropReply?: boolean } | void;

/** The write waits for as long as this does. */
export type Trap = (writer: Replica, request?: KubeRequest) => Verdict | Promise<Verdict>;

/** Each trap springs once, on the next write of its kind. */
export class Traps {
  private readonly waiting: { kind: WriteKind; trap: Trap }[] = [];

  set(kind: WriteKind, trap: Trap): void {
    this.waiting.push({ kind, trap });
  }

  unsprung(): WriteKind[] {
    return this.waiting.map(({ kind }) => kind);
  }

  /** For the Kubernetes and the gRPC proxy, whose verdicts have the same shape. */
  async request(writer: Replica, request: KubeRequest | GrpcCall) {
    const isKube = 'path' in request;
    const kind = isKube ? kubeWrite(request) : temporalWrite(request);
    const verdict = await this.spring(kind, writer, isKube ? request : undefined);
    return verdict === 'drop'
      ? ({ action: 'hold' } as const)
      : verdict && ({ action: 'forward', ...verdict } as const);
  }

  postgres(writer: Replica): ChunkHook {
    const awaited = new Map<number, Exclude<Verdict, 'drop' | void>>();
    return async (chunk, { from, connection }) => {
      if (from === 'client') {
        const verdict = await this.spring(postgresWrite(chunk), writer);
        if (verdict === 'drop') return 'cut';
        if (verdict) awaited.set(connection, verdict);
        return 'pass';
      }
      const verdict = awaited.get(connection);
      awaited.delete(connection);
      await verdict?.after?.(chunk.toString('latin1'));
      return verdict?.dropReply ? 'cut' : 'pass';
    };
  }

  private async spring(kind: WriteKind | undefined, writer: Replica, request?: KubeRequest) {
    // What a killed process had on the way must not use up a trap that is meant for its successor.
    if (kind && writer.dying) return 'drop';
    const index = this.waiting.findIndex((other) => other.kind === kind);
    return (index >= 0 && (await this.waiting.splice(index, 1)[0]!.trap(writer, request))) || undefined;
  }
}
