import type { CountRow, Index } from '../api';
import { countOf, formatCount, formatTime } from '../format';
import { useAnswer } from '../hooks';
import { narrowedBy, type Place, questionOf, toEvents, usePlace } from '../place';
import { Columns, Meter, Sparkline } from '../widgets/bars';
import { Choice, Search } from '../widgets/controls';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { Cell, Heading, rowAt, RowList, useKeptSelection, useRowWindow } from '../widgets/row_list';
import { Chip, ViewTrouble } from './filter_bar';

const times = { time: 'Time', avg: 'Avg', p50: 'p50', p99: 'p99', max: 'Max' } as const;
const timeKeys = Object.keys(times) as (keyof typeof times)[];

const actions = ['graph', 'trace'] as const;

const firstBucket = (row: CountRow) => row.durations.findIndex((count) => count > 0);

const eventsOf = (row: CountRow): Place =>
  toEvents({ name: row.name, typed: row.typed, ...(row.cpu !== null && { cpu: `${row.cpu}` }) });

function Durations({ row }: { row: CountRow }) {
  const { place } = usePlace();
  const bars = row.durations.map((hits, power) => {
    const [low, high] = [Math.floor(2 ** (power - 1)), 2 ** power];
    const test = narrowedBy(place, `duration >= ${low}ns && duration < ${high}ns`);
    return { hits, low: formatTime(low), high: formatTime(high), events: { ...eventsOf(row), condition: test } };
  });
  return (
    <section class="durations">
      <h3>
        <code>{row.name}</code>
        <small>
          {countOf(row.hits, 'hit')}
          {row.cpu !== null && ` on CPU ${row.cpu}`}, from {formatTime(row.min)} to {formatTime(row.max)}
        </small>
      </h3>
      <Columns label={`Durations of ${row.name}`} bars={bars.slice(firstBucket(row))} />
    </section>
  );
}

interface Props {
  index: Index;
  captureAnew: ((verb: 'graph' | 'trace', probe: string) => void) | undefined;
}

export function CountView({ index, captureAnew }: Props) {
  const { place, go } = usePlace();
  const { find: search = '', counted: chosen } = place;
  const order = { sort: place.sort || 'hits', reverse: !!place.reverse };
  const perCpu = !!place.perCpu;
  const window = useRowWindow();
  const query = { ...questionOf(place, index, 'count'), ...window.query, ...order, search, perCpu, chosen };
  const { data, problem, isCurrent } = useAnswer('counts', query, index.version);
  useKeptSelection(window, data, isCurrent, (row) => go({ counted: row.key }));
  const timed = data?.rows.filter((row) => row.durations.length > 0) ?? [];
  const axis = { from: Math.min(...timed.map(firstBucket)), to: Math.max(...timed.map((row) => row.durations.length)) };
  const shown = rowAt(data, Math.max(window.selected, 0)) ?? timed[0];
  const afresh = (changes: Place) => {
    window.reset();
    go(changes);
  };
  // On a target these capture anew. A file can only show what it has.
  const actionOn = (verb: (typeof actions)[number], row: CountRow) => {
    if (verb === 'graph' && !row.isFunction) return undefined;
    if (captureAnew) return row.probe ? () => captureAnew(verb, row.probe) : undefined;
    if (verb !== 'graph' || !index.hasCalls) return undefined;
    return () => go({ view: 'graph', root: '', rootName: row.name, focus: row.name });
  };

  const heading = (sort: string, title: string) => {
    const isSorted = order.sort === sort;
    const direction = order.reverse === (sort === 'name') ? 'descending' : 'ascending';
    return (
      <div role="columnheader" class={sort === 'name' ? '' : 'number'} aria-sort={isSorted ? direction : undefined}>
        <button onClick={() => afresh({ sort, reverse: isSorted && !order.reverse ? '1' : '' })}>{title}</button>
      </div>
    );
  };
  return (
    <>
      <div class="toolbar">
        <Search label="Filter by name" value={search} onChange={(find) => afresh({ find })} />
        <Choice
          label="Grouping"
          options={['summed', 'by CPU']}
          value={perCpu ? 'by CPU' : 'summed'}
          onChange={(grouping) => afresh({ perCpu: grouping === 'by CPU' ? '1' : '' })}
        />
        {place.open && <Chip text="still open" clears={['open']} />}
        <small>{data && countOf(data.total, 'row')}</small>
      </div>
      <ViewTrouble problem={problem} />
      <RowList
        label="Counts"
        class="counts"
        window={window}
        page={data}
        isBusy={!isCurrent}
        whenEmpty={<Empty title={search ? 'No name matches' : 'No hits'} />}
        onKey={(key, row) => {
          const verb = actions.find((each) => each.charAt(0) === key);
          if (verb && row) actionOn(verb, row)?.();
          if (row && (key === 'e' || key === 'Enter')) go(eventsOf(row));
          return verb !== undefined;
        }}
        head={
          <>
            {heading('name', 'Name')}
            <Heading class="number">{perCpu && 'CPU'}</Heading>
            {heading('hits', 'Hits')}
            <Heading />
            {timeKeys.map((key) => heading(key, times[key]))}
            <Heading>Durations</Heading>
            <Heading />
          </>
        }
        cells={(row) => (
          <>
            <Cell class="code" title={row.name}>
              {row.name}
            </Cell>
            <Cell class="number">{row.cpu}</Cell>
            <Cell class="number">{formatCount(row.hits)}</Cell>
            <Cell>
              <Meter part={row.hits} whole={data?.mostHits ?? 0} />
            </Cell>
            {timeKeys.map((key) => (
              <Cell class="number" key={key}>
                {formatTime(row[key])}
              </Cell>
            ))}
            <Cell>{row.durations.length > 0 && <Sparkline counts={row.durations} {...axis} />}</Cell>
            <Cell class="actions">
              {actions.map((verb) => {
                const action = actionOn(verb, row);
                const title = `${verb} ${row.name}`;
                return (
                  action && (
                    <button class="link" tabIndex={-1} aria-label={title} title={`Key: ${verb[0]}`} onClick={action}>
                      {verb}
                    </button>
                  )
                );
              })}
              <Link to={eventsOf(row)} label={`events of ${row.name}`} title="Key: e" tabIndex={-1}>
                events
              </Link>
            </Cell>
          </>
        )}
      />
      {shown && shown.durations.length > 0 && <Durations row={shown} />}
    </>
  );
}
