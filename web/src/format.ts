const timeUnits = [
  [1e9, 's'],
  [1e6, 'ms'],
  [1e3, 'µs'],
] as const;

export function formatTime(ns: number | null | undefined): string {
  if (ns === null || ns === undefined) return '–';
  for (const [factor, unit] of timeUnits) {
    const value = ns / factor;
    if (value >= 0.9995) return `${value >= 999.5 ? Math.round(value) : value.toPrecision(3)} ${unit}`;
  }
  return `${Math.round(ns)} ns`;
}

// A place on an axis, with the digits that tell it from those a step away.
export function formatMoment(ns: number, step: number, greatest: number): string {
  const [factor, unit] = timeUnits.find(([factor]) => greatest >= factor) ?? [1, 'ns'];
  return `${(ns / factor).toFixed(clamp(Math.ceil(Math.log10(factor / step) - 1e-9), 0, 9))} ${unit}`;
}

const grouped = new Intl.NumberFormat('en-US');

export function formatCount(count: number | string): string {
  return grouped.format(typeof count === 'string' ? BigInt(count) : count);
}

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function percent(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

// The same name has the same colour in every view and every run.
export function hashOf(name: string): number {
  let hash = 2166136261;
  for (let i = 0; i < name.length; ++i) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 8;
}

export function toggled<T>(all: T[], one: T): T[] {
  return all.includes(one) ? all.filter((each) => each !== one) : [...all, one];
}
