// Light, dark, or as the system has it.

const themes = ['system', 'light', 'dark'];
const themeItem = 'af-theme';

export const theme = () => localStorage.getItem(themeItem) ?? themes[0];

export function applyTheme() {
  document.documentElement.dataset.theme = theme();
}

export function nextTheme() {
  localStorage.setItem(themeItem, themes[(themes.indexOf(theme()) + 1) % themes.length]);
  applyTheme();
}
