/** A time in which a clock stands still. `to` is absent while it lasts. */
export interface Spell {
  from: number;
  to?: number;
}

/** Begins a spell or ends the last, unless that is how things are. */
export function toggled(spells: Spell[], isOn: boolean, at: number): Spell[] {
  const last = spells.at(-1);
  if (!last || last.to !== undefined) return isOn ? [...spells, { from: at }] : spells;
  return isOn ? spells : spells.with(-1, { ...last, to: at });
}

/** When a clock that starts at `since` will have run for `duration`; never, while it stands still. */
export function runsOutAt(since: number, duration: number, spells: readonly Spell[]): number {
  const lost = spells.map(({ from, to = Infinity }) => Math.max(to - Math.max(from, since), 0));
  return lost.reduce((sum, time) => sum + time, since + duration);
}
