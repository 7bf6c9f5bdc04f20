import { useLayoutEffect, useState } from 'preact/hooks';
import type { GapRow, HitRow, Index } from '../api';
import { countOf, hashOf, percent } from '../format';
import { useAnswer } from '../hooks';
import { picks, type Place, questionOf, usePlace } from '../place';
import { Search, Tick } from '../widgets/controls';
import { Empty, Loading, Trouble } from '../widgets/notices';
import { Cell, Heading, RowList, useKeptSelection, useRowWindow } from '../widgets/row_list';
import { Chip, ViewTrouble } from './filter_bar';
import { Flags } from './flags';
import { HitDetails } from './hit_details';
import { ValueTicks } from './value_ticks';

function EventText({ row }: { row: HitRow }) {
  const name = row.text.startsWith(row.name) ? row.name : '';
  return (
    <>
      <b style={{ '--hue': hashOf(name) % 360 }}>{name}</b>
      {row.text.slice(name.length)}
    </>
  );
}

function Cells({ row }: { row: HitRow | GapRow }) {
  const isGap = 'lost' in row;
  return (
    <>
      <Cell class="number code faint">{row.time}</Cell>
      <Cell class="code">{!isGap && row.task}</Cell>
      <Cell class="number code">{row.cpu}</Cell>
      <Cell class="code">{!isGap && <Flags flags={row.flags} />}</Cell>
      {isGap ? (
        <Cell class="code">{row.lost === null ? 'Events' : countOf(row.lost, 'event')} lost before this</Cell>
      ) : (
        <Cell class="code event">
          {row.hasStack && <span class="badge">stack</span>}
          <EventText row={row} />
        </Cell>
      )}
    </>
  );
}

function describePick({ name, frame, key, low, high, of }: Place): string | undefined {
  if (!key) return frame ? `within ${frame}` : name;
  const bucket = !high ? '' : high === '-1' ? `${of} under 0` : `${of} ${low} to ${high}`;
  return [key === '{}' ? '' : key, bucket].filter(Boolean).join(', ');
}

export function TraceView({ index, isLive }: { index: Index; isLive: boolean }) {
  const { place, go } = usePlace();
  const { search = '', row: chosen, at, lane } = place;
  const window = useRowWindow();
  const [follows, setFollows] = useState(isLive && !chosen && !lane);
  const [step, setStep] = useState(0);
  const question = {
    ...questionOf(place, index, place.key ? 'hist' : 'trace'),
    ...Object.fromEntries(picks.map((name) => [name, place[name]])),
  };
  const part = follows ? { last: true, count: window.query.count } : window.query;
  const { data, problem, isCurrent } = useAnswer(
    'rows',
    { ...question, ...part, search, chosen },
    `${index.version}.${step}`,
  );
  const opened = useAnswer('row', chosen || lane ? { ...question, number: chosen, at, lane } : null, index.version);
  const unsearched = data?.unsearched ?? 0;
  const gaps = unsearched === 0 ? (data?.gaps ?? 0) : 0;
  const pick = describePick(place);
  useKeptSelection(window, data, isCurrent, (row) => go({ row: `${row.number}`, at: '', lane: '' }));

  // The server searches for a tenth of a second at a time, so that the first matches show at once.
  useLayoutEffect(() => {
    if (isCurrent && unsearched > 0) setStep(step + 1);
    if (data && follows) window.setFirst(Math.max(0, data.total - window.visible));
  }, [data, isCurrent, window.visible]);
  // The timeline knows only when and where an event was.
  useLayoutEffect(() => {
    if (lane && opened.isCurrent && opened.data) go({ row: `${opened.data.number}`, at: '', lane: '' }, false);
  }, [opened.data, opened.isCurrent]);
  useLayoutEffect(() => window.reset(), [JSON.stringify(question), search]);

  const close = () => go({ row: '' });
  return (
    <>
      <div class="toolbar">
        <Search label="Search tasks and text" value={search} onChange={(text) => go({ search: text, row: '' })} />
        {pick && <Chip text={pick} clears={picks} />}
        <ValueTicks index={index} />
        {isLive && <Tick label="Follow" value={follows} onChange={setFollows} />}
        <small role="status">
          {data && countOf(data.total - gaps, 'row')}
          {gaps > 0 && ` and ${countOf(gaps, 'gap')}`}
          {data && unsearched > 0 && ` in the first ${percent(data.all - unsearched, data.all)}`}
        </small>
      </div>
      <ViewTrouble problem={problem} />
      <Trouble problem={!problem && opened.isCurrent ? opened.problem : undefined} />
      <div class="beside">
        <RowList
          label="Trace"
          class="hits"
          window={window}
          page={data}
          isBusy={!isCurrent || unsearched > 0}
          onMove={() => setFollows(false)}
          onKey={(key) => {
            if (key === 'Escape') close();
            return key === 'Escape';
          }}
          whenEmpty={
            unsearched > 0 ? <Loading title="Searching" /> : <Empty title={search ? 'No row matches' : 'No hits'} />
          }
          head={
            <>
              <Heading class="number">Time</Heading>
              <Heading>Task</Heading>
              <Heading class="number">CPU</Heading>
              <Heading>Flags</Heading>
              <Heading>Event</Heading>
            </>
          }
          attributes={(row) => ({ class: 'lost' in row ? 'row lost' : 'row' })}
          cells={(row) => <Cells row={row} />}
        />
        {opened.data && 'details' in opened.data && <HitDetails hit={opened.data} onClose={close} />}
      </div>
    </>
  );
}
