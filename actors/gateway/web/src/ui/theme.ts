// Light or dark: the system's choice, until the user makes another.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
export const themeChanges = new EventTarget();

function systemTheme(): string {
  return systemIsDark.matches ? "dark" : "light";
}

function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? systemTheme();
  themeChanges.dispatchEvent(new Event("change"));
}

export function followTheme(): void {
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}

export function switchTheme(): void {
  const wanted = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (wanted === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", wanted);
  applyTheme();
}

export function themeColour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
