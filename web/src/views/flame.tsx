import type { ComponentChildren } from 'preact';
import type { CallNode, Index, Measure, Neighbours, Problem, Query } from '../api';
import { countOf, formatCount, formatTime, hashOf, percent } from '../format';
import { useAnswer, useSize } from '../hooks';
import { type Place, toEvents, usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Search } from '../widgets/controls';
import { Link } from '../widgets/link';
import { ViewTrouble } from './filter_bar';

const boxHeight = 20;

export const amountIn = (measure: Measure | undefined) => (measure?.isTime ? formatTime : formatCount);
const describeAmount = (measure: Measure, amount: number) =>
  measure.isTime
    ? formatTime(amount)
    : measure.quantity
      ? `${formatCount(amount)} ${measure.quantity}`
      : countOf(amount, measure.hit);

const noZoom: Place = { root: '', rootName: '' };

// The event and the condition choose a graph's roots and not its calls, and a profile does not heed them.
const eventsOfFunction = (question: Query, name: string) =>
  toEvents({
    [question.verb === 'graph' ? 'name' : 'frame']: name,
    ...(question.verb !== 'stacks' && { event: '', condition: '' }),
  });

export interface FlameProps {
  index: Index;
  question: Query;
}

function Total({ measure }: { measure: Measure | undefined }) {
  return (
    <small>
      {measure && `${describeAmount(measure, measure.whole)} in all`}
      {!!measure?.leftOut && `; the tree is full, and leaves out ${countOf(measure.leftOut, 'call')}`}
    </small>
  );
}

function Flame({ index, question }: FlameProps) {
  const { place, go } = usePlace();
  const { root, rootName, match: search = '' } = place;
  const [ref, { width }] = useSize();
  const { data, problem, isCurrent } = useAnswer(
    'flame',
    width > 0 ? { ...question, root, name: rootName, search, width } : null,
    index.version,
  );
  const boxes = data?.boxes ?? [];
  const rootDepth = boxes.find((box) => box.id === data?.root)?.depth ?? 0;
  const levels = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 1);
  const amount = amountIn(data);
  const describe = (node: CallNode) =>
    `${node.name}\n${amount(node.total)}, ${percent(node.total, data?.whole ?? 0)} of all\n` +
    `${amount(node.self)} in itself\n${countOf(node.hits, data?.hit ?? '')}`;
  return (
    <div class="flame" role="group" aria-label="Flame graph" aria-busy={!isCurrent || (!data && !problem)}>
      {data && search && (
        <small role="status">
          Matches have {describeAmount(data, data.matched)}, {percent(data.matched, data.whole)} of all.{' '}
        </small>
      )}
      {data && data.hidden > 0 && (
        <small role="note">
          Too narrow to draw: {countOf(data.hidden, 'frame')}, with {describeAmount(data, data.hiddenTotal)}. Zoom in,
          or see below.
        </small>
      )}
      <div ref={ref} style={{ height: levels * boxHeight }}>
        {boxes.map((box) => (
          <div
            class={box.depth < rootDepth || !box.name.includes(search) ? 'dim' : ''}
            title={describe(box)}
            style={{
              left: `${100 * box.x}%`,
              width: Math.max(1, box.width * width - 1),
              top: box.depth * boxHeight,
              '--hue': 6 + (hashOf(box.name) % 42),
            }}
            onClick={() => go({ ...noZoom, root: box.id === data?.root ? '' : `${box.id}`, focus: box.name })}
          >
            {box.width * width > 36 && box.name}
          </div>
        ))}
      </div>
    </div>
  );
}

// The callers and the callees of the selected function.
function Neighbourhood({ index, question }: FlameProps) {
  const { place, go } = usePlace();
  const { data } = useAnswer('neighbours', place.focus ? { ...question, chosen: place.focus } : null, index.version);
  if (!data) return null;
  const amount = amountIn(data);
  const list = (title: string, { rows, total }: Neighbours) => (
    <section aria-label={title}>
      <h4>{title}</h4>
      {rows.map((row) => (
        <div class="neighbour" key={row.name}>
          <Link to={{ focus: row.name }}>{row.name}</Link>
          <span class="number">{amount(row.total)}</span>
          <Meter part={row.total} whole={data.total} />
        </div>
      ))}
      <small>{total === 0 ? 'None' : total > rows.length && `and ${formatCount(total - rows.length)} more`}</small>
    </section>
  );
  return (
    <aside class="details" aria-label="Callers and callees">
      <h3>
        <code>{data.name}</code>
        <button class="icon" aria-label="Close the callers and callees" onClick={() => go({ focus: '' })}>
          ×
        </button>
      </h3>
      <p>
        {amount(data.total)} in all, {amount(data.self)} in itself.{' '}
        <Link to={eventsOfFunction(question, data.name)}>Its events</Link>
      </p>
      {list('Callers', data.callers)}
      {list('Callees', data.callees)}
    </aside>
  );
}

// What a list of functions does to the flame graph above it. `rootOf` says which box a row stands for.
export function useFlameRows<Row extends { name: string }>(question: Query, rootOf: (row: Row) => Place) {
  const { go } = usePlace();
  const zoomTo = (row: Row) => go({ ...noZoom, ...rootOf(row) });
  const onKey = (key: string, row: Row | undefined) => {
    if (key === 'Escape') go(noZoom);
    else if (row && key === 'Enter') zoomTo(row);
    else if (row && key === 'e') go(eventsOfFunction(question, row.name));
    else return false;
    return true;
  };
  return { zoomTo, onKey, onSelect: (row: Row) => go({ focus: row.name }) };
}

interface FrameProps extends FlameProps {
  measure: Measure | undefined;
  problem: Problem | undefined;
  controls: ComponentChildren;
  children: ComponentChildren; // the list
}

export function FlameFrame({ measure, problem, controls, children, ...asked }: FrameProps) {
  const { place, go } = usePlace();
  return (
    <>
      <div class="toolbar">
        <Search label="Search for a function" value={place.match ?? ''} onChange={(match) => go({ match })} />
        <button disabled={!place.root && !place.rootName} onClick={() => go(noZoom)}>
          Reset zoom
        </button>
        {controls}
        <Total measure={measure} />
      </div>
      <ViewTrouble problem={problem} />
      <Flame {...asked} />
      <div class="beside">
        {children}
        <Neighbourhood {...asked} />
      </div>
    </>
  );
}
