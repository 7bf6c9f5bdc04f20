import { useState } from 'preact/hooks';
import type { CountRow, Index } from '../api';
import { countOf, formatCount, formatTime } from '../format';
import { useAnswer } from '../hooks';
import { Columns, Meter, Sparkline } from '../widgets/bars';
import { Choice, Search } from '../widgets/controls';
import { Empty, Trouble } from '../widgets/notices';
import { Cell, Heading, rowAt, RowList, useRowWindow } from '../widgets/row_list';

const times = { time: 'Time', avg: 'Avg', p50: 'p50', p99: 'p99', max: 'Max' } as const;
const timeKeys = Object.keys(times) as (keyof typeof times)[];
const actions = ['graph', 'trace'] as const;

const firstBucket = (row: CountRow) => row.durations.findIndex((count) => count > 0);

function Durations({ row }: { row: CountRow }) {
  const bars = row.durations.map((hits, power) => {
    const label = formatTime(Math.floor(2 ** (power - 1)));
    return { hits, label, title: `${label} to ${formatTime(2 ** power)}` };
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
  actionOn: (verb: 'graph' | 'trace', row: CountRow) => (() => void) | undefined;
}

export function CountView({ index, actionOn }: Props) {
  const [search, setSearch] = useState('');
  const [grouping, setGrouping] = useState<'summed' | 'by CPU'>('summed');
  const [order, setOrder] = useState({ sort: 'hits', reverse: false });
  const window = useRowWindow();
  const perCpu = grouping === 'by CPU';
  const query = { ...window.query, ...order, search, perCpu };
  const { data, problem, isCurrent } = useAnswer('counts', query, index.version);
  const timed = data?.rows.filter((row) => row.durations.length > 0) ?? [];
  const axis = { from: Math.min(...timed.map(firstBucket)), to: Math.max(...timed.map((row) => row.durations.length)) };
  const shown = rowAt(data, Math.max(window.selected, 0)) ?? timed[0];
  const afresh =
    <T,>(set: (value: T) => void) =>
    (value: T) => {
      set(value);
      window.reset();
    };

  const heading = (sort: string, title: string) => {
    const isSorted = order.sort === sort;
    const direction = order.reverse === (sort === 'name') ? 'descending' : 'ascending';
    return (
      <div role="columnheader" class={sort === 'name' ? '' : 'number'} aria-sort={isSorted ? direction : undefined}>
        <button onClick={() => afresh(setOrder)({ sort, reverse: isSorted && !order.reverse })}>{title}</button>
      </div>
    );
  };
  return (
    <>
      <div class="toolbar">
        <Search label="Filter by name" value={search} onChange={afresh(setSearch)} />
        <Choice label="Grouping" options={['summed', 'by CPU']} value={grouping} onChange={afresh(setGrouping)} />
        <small>{data && countOf(data.total, 'row')}</small>
      </div>
      <Trouble problem={problem} />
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
            </Cell>
          </>
        )}
      />
      {shown && shown.durations.length > 0 && <Durations row={shown} />}
    </>
  );
}
