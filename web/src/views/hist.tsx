import { type Output, recordsIn, type Session } from '../api';
import { countOf, formatCount, formatTime, percent } from '../format';
import { picks, toEvents, usePlace, without } from '../place';
import { type Bar, Columns, Meter } from '../widgets/bars';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';
import { PlaceField } from './filter_bar';
import { ValueTicks } from './value_ticks';

type Key = Record<string, unknown>;
type Wide = number | string; // a string if JavaScript would round it

interface Bucket {
  key: Key;
  hits: number;
  low?: Wide | null;
  high?: Wide;
  sums?: Record<string, Wide>;
}

interface Distribution {
  key: Key;
  hits: number;
  avg: Wide;
  p50: Wide;
  p99: Wide;
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' ? value : value === null ? '?' : JSON.stringify(value);
}

// Gives the parts of a key as a terminal shows them: by name where a number has one.
function keyTextsIn(output: Output) {
  const records = recordsIn<{ key: Key; decoded: Key }>(output, 'key');
  const decoded = new Map(records.map(({ key, decoded }) => [JSON.stringify(key), decoded]));
  return (key: Key) => Object.values({ ...key, ...decoded.get(JSON.stringify(key)) }).map(textOf);
}

const amountOf = (field: string | undefined, value: Wide) =>
  field === 'duration' ? formatTime(+value) : formatCount(typeof value === 'number' ? Math.round(value) : value);

const eventsOf = ({ key, low, high }: Bucket) =>
  toEvents({ key: JSON.stringify(key), low: `${low ?? ''}`, high: `${high ?? ''}` });

// Each bucket ends at a power of two, and zond leaves out the empty ones.
function barsOf(buckets: Bucket[], field: string | undefined): Bar[] {
  const barOf = (low: Wide, high: Wide, hits: number) => ({
    hits,
    low: amountOf(field, low),
    high: low === high ? undefined : amountOf(field, high),
  });
  const bars: Bar[] = [];
  let end = Infinity;
  for (const bucket of buckets) {
    const { low, high = 0, hits } = bucket;
    if (low === null || low === undefined) {
      bars.push({ hits, low: 'under 0', events: eventsOf(bucket) });
      continue;
    }
    for (; 2 * end < +high; end *= 2) bars.push(barOf(end + 1, 2 * end, 0));
    bars.push({ ...barOf(low, high, hits), events: eventsOf(bucket) });
    end = Math.max(1, +high);
  }
  return bars;
}

function Distributions({ output }: { output: Output }) {
  const { of } = usePlace().place;
  const byKey = new Map<string, Bucket[]>();
  for (const bucket of recordsIn<Bucket>(output, 'bucket')) {
    const key = JSON.stringify(bucket.key);
    byKey.set(key, [...(byKey.get(key) ?? []), bucket]);
  }
  const amount = (value: Wide) => amountOf(of, value);
  const textsOf = keyTextsIn(output);
  return (
    <div class="cards">
      {recordsIn<Distribution>(output, 'distribution').map(({ key, hits, avg, p50, p99 }) => {
        const title = textsOf(key).join(', ') || 'all';
        const buckets = byKey.get(JSON.stringify(key)) ?? [];
        // The rest of its buckets are among the lines that were left out.
        if (buckets.reduce((sum, bucket) => sum + bucket.hits, 0) < hits) return null;
        const sumOf = (name: string) => buckets.reduce((sum, bucket) => sum + BigInt(bucket.sums?.[name] ?? 0), 0n);
        return (
          <section class="card" key={JSON.stringify(key)}>
            <h3>
              <code>{title}</code>
              <small>
                {countOf(hits, 'hit')} · avg {amount(avg)} · p50 ~{amount(p50)} · p99 ~{amount(p99)}
                {Object.keys(buckets[0]?.sums ?? {}).map(
                  (name) => ` · ${name} ${amountOf(name, `${sumOf(name)}`)} in all`,
                )}
              </small>
            </h3>
            <Columns label={title} bars={barsOf(buckets, of)} />
          </section>
        );
      })}
    </div>
  );
}

function Histogram({ output }: { output: Output }) {
  const buckets = recordsIn<Bucket>(output, 'bucket');
  const [first] = buckets;
  if (!first) return <Empty title="No hits" />;
  if (first.high !== undefined) return <Distributions output={output} />;
  // Of all keys, and not only of those that the page has room for.
  const allHits = recordsIn<{ events: number }>(output, 'summary')[0]?.events ?? 0;
  const textsOf = keyTextsIn(output);
  const sums = Object.keys(first.sums ?? {});
  const sizeOf = (bucket: Bucket) => +(Object.values(bucket.sums ?? {})[0] ?? bucket.hits);
  const most = Math.max(...buckets.map(sizeOf));
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(first.key).map((name) => (
            <th key={name}>{name}</th>
          ))}
          <th class="number">Hits</th>
          <th class="number">Share</th>
          {sums.map((name) => (
            <th class="number">{name} in all</th>
          ))}
          <th class="chart" />
        </tr>
      </thead>
      <tbody>
        {buckets.map((bucket) => (
          <tr>
            {textsOf(bucket.key).map((text) => (
              <td class="code">{text}</td>
            ))}
            <td class="number">
              <Link to={eventsOf(bucket)} title="Its events">
                {formatCount(bucket.hits)}
              </Link>
            </td>
            <td class="number faint">{percent(bucket.hits, allHits)}</td>
            {sums.map((name) => (
              <td class="number">{amountOf(name, bucket.sums?.[name] ?? 0)}</td>
            ))}
            <td>
              <Meter part={sizeOf(bucket)} whole={most} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function HistView({ session }: { session: Session }) {
  const clears = without(picks);
  return (
    <>
      <div class="toolbar">
        <PlaceField name="by" label="by" example="comm, cpu, a field" clears={clears} />
        <PlaceField name="of" label="of" example="duration, a field" clears={clears} />
        <PlaceField name="sum" label="sum" example="fields to add up" />
        <ValueTicks index={session.index} />
      </div>
      <ChartFrame session={session} view="hist">
        {(output) => <Histogram output={output} />}
      </ChartFrame>
    </>
  );
}
