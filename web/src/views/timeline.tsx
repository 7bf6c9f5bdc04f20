import { useRef, useState } from 'preact/hooks';
import type { Index, Lane, Query } from '../api';
import { clamp, formatCount, formatMoment, formatTime, toggled } from '../format';
import { useAnswer, useSize } from '../hooks';
import { toEvents, usePlace } from '../place';
import { Choice, Search } from '../widgets/controls';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';
import { ViewTrouble } from './filter_bar';
import { type Item, itemsOf, LaneCanvas, type Scale, ticksOf, timeOf, xOf } from './lane_canvas';

const shortestSpan = 100;
const reach = 3; // pixels within which the pointer is on an item
const shows = ['all', 'CPUs', 'tasks'];

// A lane's key is a letter for its kind, and the number of its CPU or task.
function eventsOf({ key }: Lane) {
  const id = key.slice(1);
  return key.startsWith('c') ? toEvents({ cpu: id }) : key.startsWith('t') && +id > 0 && toEvents({ tid: id });
}

function Owner({ lane }: { lane: Lane }) {
  const events = eventsOf(lane);
  return events ? (
    <Link to={events} title="Its events. Key: e" tabIndex={-1}>
      {lane.group}
    </Link>
  ) : (
    <>{lane.group}</>
  );
}

function Axis({ scale }: { scale: Scale }) {
  const { step, times } = ticksOf(scale);
  return (
    <>
      {times.map((time) => (
        <span style={{ left: xOf(scale, time) }}>{formatMoment(time, step, scale.to)}</span>
      ))}
    </>
  );
}

interface Hover {
  item: Item;
  lane: Lane;
  x: number;
  y: number;
}

function Tooltip({ item, lane, x, y }: Hover) {
  const hasLength = lane.kind !== 'counter' && item.to > item.from;
  return (
    <div class="tooltip" role="tooltip" style={{ left: Math.min(x + 12, innerWidth - 340), top: y + 16 }}>
      <code>{item.name}</code>
      {item.count > 1 && ` and ${formatCount(item.count - 1)} more`}
      <small>
        {hasLength && `${formatTime(item.to - item.from)}, `}at {formatMoment(item.from, 1, item.from)}
      </small>
    </div>
  );
}

// The part of the recording that is on the screen, which is the range of every view.
function useZoom(length: number, width: number) {
  const { place, go } = usePlace();
  const from = Math.min(Number(place.from) || 0, length - 1);
  const scale = { from, to: Math.max(Number(place.to) || length, from + 1), width };
  const span = scale.to - scale.from;
  const show = (left: number, wanted: number) => {
    const size = Math.max(Math.round(wanted), shortestSpan);
    const start = Math.round(clamp(left, 0, length - size));
    go({ row: '', ...(size < length ? { from: `${start}`, to: `${start + size}` } : { from: '', to: '' }) });
  };
  const zoom = (factor: number, at = scale.from + span / 2) => {
    const size = Math.max(span * factor, shortestSpan);
    show(at - ((at - scale.from) * size) / span, size);
  };
  return { scale, span, isWhole: !place.from && !place.to, show, zoom };
}

interface Props {
  index: Index;
  question: Query;
  isDark: boolean;
}

export function TimelineView({ index, question, isDark }: Props) {
  const { place, go } = usePlace();
  const { owner: search = '', lanes: shown = 'all' } = place;
  const [open, setOpen] = useState<string[]>([]);
  const [hover, setHover] = useState<Hover>();
  const [axis, { width }] = useSize();
  const { scale, span, isWhole, show, zoom } = useZoom(Math.max(index.length, 1), width);
  const drag = useRef<{ x: number; from: number; hasMoved: boolean }>();
  const window = useRowWindow(4);
  const query = {
    ...question,
    ...window.query,
    ...scale,
    search,
    show: shown.toLowerCase(),
    open: open.join(','),
  };
  const { data, problem, isCurrent } = useAnswer('timeline', width > 0 ? query : null, index.version);
  const names = data?.names ?? [];

  const itemAt = (lane: Lane, x: number) => {
    const distance = (item: Item) => Math.max(xOf(scale, item.from) - x, x - xOf(scale, item.to), 0);
    const near = itemsOf(lane, names).filter((item) => distance(item) <= reach);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  };
  const pointerOn = (lane: Lane) => ({
    onWheel(event: WheelEvent) {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(timeOf(scale, unit * event.deltaX), span);
      else zoom(2 ** ((unit * event.deltaY) / 200), timeOf(scale, event.offsetX));
      setHover(undefined);
    },
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      drag.current = { x: event.clientX, from: scale.from, hasMoved: false };
    },
    onPointerMove(event: PointerEvent) {
      const held = event.buttons === 1 ? drag.current : undefined;
      const item = held ? undefined : itemAt(lane, event.offsetX);
      setHover(item && { item, lane, x: event.clientX, y: event.clientY });
      if (held && (held.hasMoved ||= Math.abs(event.clientX - held.x) > reach)) {
        show(held.from - ((event.clientX - held.x) * span) / width, span);
      }
    },
    onPointerUp(event: PointerEvent) {
      const item = drag.current?.hasMoved === false && lane.kind !== 'counter' && itemAt(lane, event.offsetX);
      drag.current = undefined;
      setHover(undefined);
      if (item && item.to === item.from) go(toEvents({ at: `${item.from}`, lane: lane.key }));
      else if (item) show(item.from - (item.to - item.from) / 4, (item.to - item.from) * 1.5);
    },
    onPointerLeave: () => setHover(undefined),
  });
  const onKey = (key: string, lane: Lane | undefined) => {
    if (['+', '=', 'w'].includes(key)) zoom(0.5);
    else if (['-', 's'].includes(key)) zoom(2);
    else if (['ArrowLeft', 'a'].includes(key)) show(scale.from - span / 5, span);
    else if (['ArrowRight', 'd'].includes(key)) show(scale.from + span / 5, span);
    else if (key === 'Escape') show(0, Infinity);
    else if (key === 'Enter' && lane) setOpen(toggled(open, lane.key));
    else if (key === 'e' && lane) go(eventsOf(lane) || {});
    else return false;
    return true;
  };

  return (
    <>
      <div class="toolbar">
        <Search label="Filter CPUs and tasks" value={search} onChange={(owner) => go({ owner })} />
        <Choice label="Lanes" options={shows} value={shown} onChange={(lanes) => go({ lanes })} />
        <button aria-label="Zoom in" title="Wheel, or W" onClick={() => zoom(0.5)}>
          +
        </button>
        <button aria-label="Zoom out" title="Wheel, or S" disabled={isWhole} onClick={() => zoom(2)}>
          −
        </button>
        <button title="Escape" disabled={isWhole} onClick={() => show(0, Infinity)}>
          Show all
        </button>
        <small role="status">
          {formatTime(span)} of {formatTime(index.length)}
          {!index.hasTimes && ' (these are not real times)'}
        </small>
      </div>
      <ViewTrouble problem={problem} />
      <RowList
        label="Timeline"
        class="lanes"
        window={window}
        page={data}
        isBusy={!isCurrent || (!data && !problem)}
        onKey={onKey}
        whenEmpty={<Empty title={search ? 'No CPU or task matches' : 'Nothing is on the timeline'} />}
        attributes={(lane) => ({ class: lane.startsGroup ? 'row first' : 'row' })}
        head={
          <>
            <Heading class="faint">Wheel zooms, drag pans</Heading>
            <div role="columnheader" class="axis" ref={axis}>
              {width > 0 && <Axis scale={scale} />}
            </div>
          </>
        }
        cells={(lane) => (
          <>
            <Cell class="owner">
              <b title={lane.group}>{lane.startsGroup && <Owner lane={lane} />}</b>
              {lane.startsGroup && lane.isDeep && (
                <button class="link" tabIndex={-1} onClick={() => setOpen(toggled(open, lane.key))}>
                  {open.includes(lane.key) ? 'less' : 'more'}
                </button>
              )}
              <small>{lane.startsTrack && lane.kind}</small>
            </Cell>
            <div role="gridcell" class="plot" {...pointerOn(lane)}>
              <LaneCanvas lane={lane} names={names} scale={scale} isDark={isDark} />
            </div>
          </>
        )}
      />
      {hover && <Tooltip {...hover} />}
    </>
  );
}
