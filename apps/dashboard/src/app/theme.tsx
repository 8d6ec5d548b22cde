import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const KEY = 'slipway-theme';

export function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useState(() => localStorage.getItem(KEY) ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
