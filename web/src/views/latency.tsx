import { type Index, type Output, recordsIn, type Session } from '../api';
import { kindsWithEvents } from '../capture/form';
import { formatCount, formatTime, percent } from '../format';
import { toEvents, usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Choice } from '../widgets/controls';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';

type Row = Record<string, string | string[] | number | null> & { name: string };

interface Part {
  offset_ns: number;
  duration_ns: number | null;
}

interface Worst {
  name: string;
  ts_ns: number | string | null;
  latency_ns: number | null;
  steps: (Part & { text: string; parts?: Part[] })[];
  trace: string[];
}

const ranks = ['max_ns', 'p99_ns', 'p50_ns'];

function cellOf(key: string, value: Row[string] | undefined): string {
  if (typeof value !== 'number') return [value ?? []].flat().join('\n') || '–';
  return key.endsWith('_ns') ? formatTime(value) : key === 'tid' ? `${value}` : formatCount(value);
}

// Latencies differ by orders of magnitude, so the bars are on a logarithmic scale.
function Rows({ rows }: { rows: Row[] }) {
  const keys = Object.keys(rows[0] ?? {}).filter((key) => key !== 'type' && key !== 'kind');
  const classOf = (key: string) =>
    rows.some((row) => typeof row[key] === 'string' || Array.isArray(row[key])) ? 'code' : 'number';
  const classes = keys.map(classOf);
  const times = rows.flatMap((row) => ranks.map((rank) => Number(row[rank]))).filter((time) => time > 0);
  const low = Math.floor(Math.log10(Math.min(...times)) - 0.1);
  const high = Math.ceil(Math.log10(Math.max(...times)));
  const widthOf = (time: number) => percent(time > 0 ? Math.log10(time) - low : 0, high - low);
  const decades = times.length > 0 ? Array.from({ length: high - low }, (_, i) => low + i) : [];
  return (
    <table>
      <thead>
        <tr>
          {keys.map((key, i) => (
            <th class={classes[i] === 'number' ? 'number' : ''}>
              {ranks.includes(key) && <i class={`key ${key}`} />}
              {key.replace(/_ns$/, '').replaceAll('_', ' ')}
            </th>
          ))}
          <th class="chart">
            <div class="decades">
              {decades.map((power) => (
                <span>{formatTime(10 ** power).replace(/\.0+/, '')}</span>
              ))}
            </div>
          </th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {keys.map((key, i) => (
              <td class={classes[i]}>
                {key === 'name' && Number(row.tid) > 0 ? (
                  <Link to={toEvents({ tid: `${Number(row.tid)}` })}>{row.name}</Link>
                ) : (
                  cellOf(key, row[key])
                )}
              </td>
            ))}
            <td>
              {typeof row.bytes === 'number' ? (
                <Meter part={row.bytes} whole={Math.max(...rows.map((each) => Number(each.bytes)))} />
              ) : (
                <span class="meter">
                  {ranks.map((rank) => (
                    <i class={rank} style={{ width: widthOf(Number(row[rank])) }} />
                  ))}
                </span>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

// All that happened meanwhile, whoever did it.
function eventsOf({ ts_ns, latency_ns }: Worst, index: Index | null) {
  if (!index?.hasTimes || ts_ns === null || latency_ns === null) return undefined;
  const from = Number(BigInt(ts_ns) - BigInt(index.origin));
  return (
    from + latency_ns > 0 &&
    toEvents({ from: `${Math.max(from, 0)}`, to: `${from + latency_ns}`, comm: '', pid: '', tid: '' })
  );
}

// A task that has run several times meanwhile is one step, with a part for each time.
function Story({ worst, index }: { worst: Worst; index: Index | null }) {
  const events = eventsOf(worst, index);
  const ends = worst.steps
    .flatMap((step) => step.parts ?? step)
    .map((part) => part.offset_ns + (part.duration_ns ?? 0));
  const length = Math.max(worst.latency_ns ?? 0, ...ends);
  return (
    <section class="card story">
      <h3>
        <span>
          The worst: <code>{worst.name}</code>
        </span>
        <small>
          {worst.latency_ns !== null && formatTime(worst.latency_ns)} {events && <Link to={events}>Its events</Link>}
        </small>
      </h3>
      <div>
        <table>
          {worst.steps.map((step) => (
            <tr>
              <td class="number faint">+{formatTime(step.offset_ns)}</td>
              <td>{step.text}</td>
              <td class="chart">
                <span class="meter">
                  {(step.parts ?? [step]).map((part) => (
                    <i
                      style={{ left: percent(part.offset_ns, length), width: percent(part.duration_ns ?? 0, length) }}
                    />
                  ))}
                </span>
              </td>
            </tr>
          ))}
        </table>
        {worst.trace.length > 0 && <pre>{worst.trace.join('\n')}</pre>}
      </div>
    </section>
  );
}

const NoLatency = () => <Empty title="No latency was measured">None both began and ended here.</Empty>;

function Latencies({ output, index }: { output: Output; index: Index | null }) {
  const rows = recordsIn<Row>(output, 'latency');
  const [worst] = recordsIn<Worst>(output, 'worst');
  if (rows.length === 0) return <NoLatency />;
  return (
    <>
      {worst && <Story worst={worst} index={index} />}
      <Rows rows={rows} />
    </>
  );
}

export function LatencyView({ session }: { session: Session }) {
  const { place, go } = usePlace();
  if (session.isLive && session.index?.events === 0) return <NoLatency />;
  return (
    <>
      {session.index && (
        <div class="toolbar">
          <Choice<string>
            label="Kind of latency"
            options={kindsWithEvents}
            value={place.kind || 'wakeup'}
            onChange={(kind) => go({ kind })}
          />
        </div>
      )}
      <ChartFrame key={place.kind} session={session} view="latency">
        {(output) => <Latencies output={output} index={session.index} />}
      </ChartFrame>
    </>
  );
}
