const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`\\'"()]*`/gs;

/** Why a filter could reach out of the parentheses that it is put in, if it could. Temporal judges the rest. */
export function filterProblem(filter: string): string | undefined {
  const bare = filter.replaceAll(QUOTED, '_');
  if (/['"`\\]/.test(bare)) return 'has a quote that is not closed, or a backslash outside of one';
  if (/--|\/[*/]|[#;]|\p{Cc}(?<!\s)/u.test(bare))
    return 'cannot hold a comment, a semicolon or a control character';
  let depth = 0;
  for (const character of bare) {
    if (character === '(') depth++;
    if (character === ')' && --depth < 0) break;
  }
  return depth === 0 ? undefined : 'has unbalanced parentheses';
}
