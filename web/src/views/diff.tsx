import { hasProfile, type Output, recordsIn, type Session } from '../api';
import { countOf, formatCount, formatTime } from '../format';
import { toEvents } from '../place';
import { Meter } from '../widgets/bars';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';

type Side = { hits: number; total_ns: number | null; self_ns: number | null } | null;

interface Change {
  name: string;
  before: Side;
  after: Side;
  significant: boolean;
  change_ns: number | null;
}

interface Divergence {
  chain: string[];
  before: string;
  after: string;
  last_common: string | null;
  before_calls: number;
  after_calls: number;
}

const signed = (ns: number | null) => (ns === null ? '–' : `${ns < 0 ? '−' : '+'}${formatTime(Math.abs(ns))}`);

function Changes({ changes, areSampled }: { changes: Change[]; areSampled: boolean }) {
  const largest = Math.max(...changes.map((change) => Math.abs(change.change_ns ?? 0)));
  const headings = ['Hits before', 'after', 'Self before', 'after', 'Total before', 'after', 'Change'];
  return (
    <table>
      <thead>
        <tr>
          <th>Name</th>
          {headings.map((heading) => (
            <th class="number">{heading}</th>
          ))}
          <th class="chart" />
        </tr>
      </thead>
      <tbody>
        {changes.map(({ name, before, after, significant, change_ns }) => (
          <tr class={significant ? '' : 'faint'} title={significant ? undefined : 'This may be chance'}>
            <td class="code">
              {after ? <Link to={toEvents(areSampled ? { frame: name } : { name })}>{name}</Link> : name}
            </td>
            {[before, after].map((side) => (
              <td class="number">{side ? formatCount(side.hits) : '–'}</td>
            ))}
            {[before?.self_ns, after?.self_ns, before?.total_ns, after?.total_ns].map((ns) => (
              <td class="number">{formatTime(ns)}</td>
            ))}
            <td class="number">{signed(change_ns)}</td>
            <td class={(change_ns ?? 0) > 0 ? 'more' : ''}>
              <Meter part={Math.abs(change_ns ?? 0)} whole={largest} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Comparison({ output, session, before }: { output: Output; session: Session; before: Session }) {
  const [comparison] = recordsIn<{ scaled: boolean; scale: number }>(output, 'comparison');
  const { lost = 0, missed = 0, flaw = '' } = before.index ?? {};
  return (
    <>
      <p>
        <b>{session.name}</b> against {session.isLive && before.isLive ? 'the capture before it' : <b>{before.name}</b>}
        {(lost + missed > 0 || flaw) && <span class="bad">, which is incomplete</span>}.
        {comparison?.scaled && ` The changes are scaled to the same length, by ${comparison.scale.toPrecision(3)}.`}
      </p>
      {recordsIn<Divergence>(output, 'divergence').map((parting) => (
        <section class="card divergence">
          <h3>
            <span>
              The paths part in <code>{parting.chain.join(' → ')}</code>
            </span>
            <small>{parting.last_common && `after ${parting.last_common}`}</small>
          </h3>
          Before: <code>{parting.before}</code>, in {countOf(parting.before_calls, 'call')}. After:{' '}
          <code>{parting.after}</code>, in {countOf(parting.after_calls, 'call')}.
        </section>
      ))}
      <Changes changes={recordsIn<Change>(output, 'change')} areSampled={hasProfile(session.index)} />
    </>
  );
}

export function DiffView({ session, before }: { session: Session; before: Session | null }) {
  if (!before?.index) {
    return (
      <Empty title={before ? `${before.name} has nothing to compare with yet` : 'There is nothing to compare with'}>
        Capture once more, or start with <code>zond ui BEFORE AFTER</code>.
      </Empty>
    );
  }
  return (
    <ChartFrame session={session} before={before} view="diff">
      {(output) => <Comparison output={output} session={session} before={before} />}
    </ChartFrame>
  );
}
