import { Injectable } from '@nestjs/common';
import type { TypeMeta } from '#contracts';

/** Who is asking. Each answer is as of now, so a long stream notices a right or a token that has ended. */
export interface Caller {
  /** Absent under `--auth none`. */
  token?: string;
  /** Throws unless the credentials are still good. */
  confirm(): Promise<void>;
  /** May get WorkerDeployments there or, without a namespace, everywhere. */
  sees(namespace?: string): Promise<boolean>;
  mayGet(namespace: string, type: TypeMeta, name?: string): Promise<boolean>;
}

export abstract class Access {
  abstract callerOf(authorization: string | undefined): Promise<Caller>;
}

const ANYONE: Caller = {
  confirm: () => Promise.resolve(),
  sees: () => Promise.resolve(true),
  mayGet: () => Promise.resolve(true),
};

@Injectable()
export class OpenAccess extends Access {
  callerOf(): Promise<Caller> {
    return Promise.resolve(ANYONE);
  }
}
