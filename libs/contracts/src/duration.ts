const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

const TERM = '([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h)';
export const DURATION_PATTERN = new RegExp(`^\\+?(0|(${TERM})+)$`);

/** Milliseconds of a Go duration that is not negative, such as `1h30m`; `undefined` for other text. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION_PATTERN.test(text)) return undefined;
  let total = 0;
  for (const [, amount, , unit = ''] of text.matchAll(new RegExp(TERM, 'g'))) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return total;
}

/** For a duration that a schema has passed. */
export function millisOf(duration: string): number {
  return parseDuration(duration) ?? 0;
}
