import { countOf, formatCount, percent } from '../format';
import type { Place } from '../place';
import { Link } from './link';

export interface Bar {
  low: string;
  high?: string; // none where it holds one value
  hits: number;
  events?: Place;
}

// A histogram, with both bounds under each bar where there is room. A bar leads to its events.
export function Columns({ bars, label }: { bars: Bar[]; label: string }) {
  const most = Math.max(...bars.map((bar) => bar.hits));
  const sum = bars.reduce((total, bar) => total + bar.hits, 0);
  const labelled = Math.ceil(bars.length / 12);
  return (
    <div class="columns" role="list" aria-label={label}>
      {bars.map((bar, i) => {
        const bounds = bar.high ? [bar.low, `to ${bar.high}`] : [bar.low];
        const title = `${bounds.join(' ')}: ${countOf(bar.hits, 'hit')}, ${percent(bar.hits, sum)}`;
        return (
          <div role="listitem" title={title} aria-label={title} key={i}>
            <b>{bar.hits > 0 && (labelled === 1 || bar.hits === most) ? formatCount(bar.hits) : ''}</b>
            {bar.hits > 0 && <i style={{ height: `calc((100% - 18px) * ${bar.hits / most})` }} />}
            <small>{i % labelled === 0 && bounds.join('\n')}</small>
            {bar.hits > 0 && bar.events && (
              <Link to={bar.events} label={`Events of ${title}`}>
                {''}
              </Link>
            )}
          </div>
        );
      })}
    </div>
  );
}

// The same in a table's cell. All rows share the axis, so that they can be compared at a glance.
export function Sparkline({ counts, from, to }: { counts: number[]; from: number; to: number }) {
  const most = Math.max(...counts);
  const path = counts.map((count, i) => (count > 0 ? `M${i} 16v${-Math.max(1, (16 * count) / most)}h.85V16z` : ''));
  return (
    <svg class="sparkline" viewBox={`${from} 0 ${Math.max(to - from, 1)} 16`} preserveAspectRatio="none" aria-hidden>
      <path d={path.join('')} />
    </svg>
  );
}

export function Meter({ part, whole }: { part: number; whole: number }) {
  return <span class="meter">{part > 0 && <i style={{ width: percent(part, whole) }} />}</span>;
}
