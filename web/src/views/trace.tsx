import { useLayoutEffect, useState } from 'preact/hooks';
import { type HitRow, type Index, parseExactly } from '../api';
import { countOf, formatTime, hashOf, percent } from '../format';
import { useAnswer } from '../hooks';
import { Search, Tick } from '../widgets/controls';
import { Empty, Loading, Trouble } from '../widgets/notices';
import { Cell, Heading, rowAt, RowList, useRowWindow } from '../widgets/row_list';
import { Flags, meaningOf } from './flags';

function Details({ number, onClose }: { number: number; onClose: () => void }) {
  const { data: hit, problem } = useAnswer('row', { number });
  const entry = (name: string, value: string) => [<dt>{name}</dt>, <dd>{value}</dd>];
  const fields = Object.entries(parseExactly<Record<string, unknown>>(hit?.fields || '{}'));
  const flags = [...(hit?.flags ?? '')].flatMap((letter, place) => (letter === '.' ? [] : meaningOf(letter, place)));
  return (
    <aside class="details" aria-label="Details">
      <h3>
        <code>{hit?.name}</code>
        <button class="icon" aria-label="Close the details" onClick={onClose}>
          ×
        </button>
      </h3>
      <Trouble problem={problem} />
      {hit && (
        <>
          <p class="code">{hit.text}</p>
          <dl>
            {entry('task', hit.task)}
            {entry('CPU', `${hit.cpu}`)}
            {hit.time && entry('time', hit.time)}
            {hit.duration !== null && entry('duration', formatTime(hit.duration))}
            {flags.length > 0 && entry('flags', flags.join('\n'))}
          </dl>
          {fields.length > 0 && <h4>Fields</h4>}
          <dl>
            {fields.map(([name, value]) => entry(name, typeof value === 'string' ? value : JSON.stringify(value)))}
          </dl>
          {hit.stack.length > 0 && <h4>Stack</h4>}
          <ol class="code">
            {hit.stack.map((frame, i) => (
              <li key={i}>{frame}</li>
            ))}
          </ol>
        </>
      )}
    </aside>
  );
}

function EventText({ row }: { row: HitRow }) {
  const name = row.text.startsWith(row.name) ? row.name : '';
  return (
    <>
      <b style={{ '--hue': hashOf(name) % 360 }}>{name}</b>
      {row.text.slice(name.length)}
    </>
  );
}

interface Props {
  index: Index;
  isLive: boolean;
  search: string;
  at: number | undefined;
  onSearch: (search: string) => void;
}

export function TraceView({ index, isLive, search, at, onSearch }: Props) {
  const window = useRowWindow();
  const [follows, setFollows] = useState(isLive && at === undefined);
  const [step, setStep] = useState(0);
  const query = follows ? { last: true, count: window.query.count } : window.query;
  const { data, problem, isCurrent } = useAnswer('rows', { ...query, search }, `${index.version}.${step}`);
  const target = useAnswer('row', at === undefined ? null : { at }).data?.number;
  const [opened, setOpened] = useState<number>();
  const selected = isCurrent ? rowAt(data, window.selected)?.number : undefined;
  const unsearched = data?.unsearched ?? 0;

  // The server searches for a tenth of a second at a time, so that the first matches show at once.
  useLayoutEffect(() => {
    if (isCurrent && unsearched > 0) setStep(step + 1);
    if (data && follows) window.setFirst(Math.max(0, data.total - window.visible));
  }, [data, isCurrent, window.visible]);
  useLayoutEffect(() => {
    if (target === undefined) return;
    window.setFirst(Math.max(0, target - 5));
    window.select(target);
  }, [target]);
  useLayoutEffect(() => {
    if (selected !== undefined) setOpened(selected);
  }, [selected]);

  const close = () => {
    window.select(-1);
    setOpened(undefined);
  };
  const find = (text: string) => {
    window.reset();
    setOpened(undefined);
    onSearch(text);
  };
  return (
    <>
      <div class="toolbar">
        <Search label="Search tasks and text" value={search} onChange={find} />
        {isLive && <Tick label="Follow" value={follows} onChange={setFollows} />}
        <small role="status">
          {data && countOf(data.total, 'row')}
          {unsearched > 0 && ` in the first ${percent(index.rows - unsearched, index.rows)}`}
        </small>
      </div>
      <Trouble problem={problem} />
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
          cells={(row) => (
            <>
              <Cell class="number code faint">{row.time}</Cell>
              <Cell class="code">{row.task}</Cell>
              <Cell class="number code">{row.cpu}</Cell>
              <Cell class="code">
                <Flags flags={row.flags} />
              </Cell>
              <Cell class="code event">
                {row.hasStack && <span class="badge">stack</span>}
                <EventText row={row} />
              </Cell>
            </>
          )}
        />
        {opened !== undefined && <Details number={opened} onClose={close} />}
      </div>
    </>
  );
}
