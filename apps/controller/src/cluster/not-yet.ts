/** Thrown out of a decision by a lookup that has no answer yet. The worker is decided again once `ready` settles. */
export class NotYet extends Error {
  constructor(readonly ready: Promise<unknown>) {
    super('an answer is on its way');
  }
}
