import { parseDuration } from '../duration.js';

// A `+` that was not escaped in a URL arrives as a space.
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+ -])([01]\d|2[0-3]):([0-5]\d))$/i;

/** Milliseconds since the epoch. Events are timed to the millisecond, so a finer fraction is rounded as told. */
export function parseInstant(text: string, rounding: 'down' | 'up'): number | undefined {
  const [, date, time, fraction = '', sign, hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
  const whole = Date.parse(`${date}T${time}Z`);
  // `Date.parse` takes February 30 for a day in March.
  if (Number.isNaN(whole) || !new Date(whole).toISOString().startsWith(`${date}T${time}`)) return undefined;
  const offset = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -60_000 : 60_000);
  const finer = rounding === 'up' && /[1-9]/.test(fraction.slice(3)) ? 1 : 0;
  return whole - offset + Number(fraction.slice(0, 3).padEnd(3, '0')) + finer;
}

/** The time that lies a Go duration before `now`. The duration may start with days, as in `7d`. */
export function parseAgo(text: string, now: number): number | undefined {
  const [, days, rest = ''] = /^(?:(\d+)d)?(.*)$/s.exec(text) ?? [];
  const ms = days !== undefined && rest === '' ? 0 : parseDuration(rest);
  return ms === undefined ? undefined : Math.max(Math.ceil(now - ms - Number(days ?? 0) * 86_400_000), 0);
}
