import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Rows } from '../api';
import { clamp } from '../format';
import { useSize } from '../hooks';

export const rowHeight = 24;
const headHeight = 28;
const tallest = 4_000_000; // Browsers cut an element off at some millions of pixels.

// Which rows are on the screen, and which to ask for: those and a margin.
export function useRowWindow(margin = 50) {
  const [ref, { height }] = useSize();
  const [first, setFirst] = useState(0);
  const [selected, setSelected] = useState(-1);
  const moves = useRef(0); // of the selection, by the user
  const visible = Math.max(1, Math.floor((height - headHeight) / rowHeight));
  return {
    ref,
    first,
    setFirst,
    visible,
    isMeasured: height > 0,
    selected,
    moves,
    query: { first: Math.max(0, first - (first % margin) - margin), count: visible + 3 * margin },
    select(row: number) {
      setSelected(row);
      if (row >= 0) setFirst((old) => clamp(old, row - visible + 1, row));
    },
    reset() {
      setFirst(0);
      setSelected(-1);
    },
  };
}

export type RowWindow = ReturnType<typeof useRowWindow>;

export function rowAt<Row>(page: Rows<Row> | undefined, number: number): Row | undefined {
  return page?.rows[number - page.first];
}

// Keeps the selection in the address. The server says which row is `chosen` there, wherever that has moved.
export function useKeptSelection<Row>(
  window: RowWindow,
  page: (Rows<Row> & { chosen: number }) | undefined,
  isCurrent: boolean,
  keep: (row: Row) => void,
) {
  const kept = useRef(0);
  useLayoutEffect(() => {
    if (!page || !isCurrent) return;
    const row = rowAt(page, window.selected);
    if (kept.current === window.moves.current || window.selected < 0) {
      kept.current = window.moves.current;
      if (page.chosen !== window.selected && window.isMeasured) window.select(page.chosen);
    } else if (row) {
      kept.current = window.moves.current;
      keep(row);
    }
  });
}

interface Props<Row> {
  label: string;
  class: string;
  role?: 'grid' | 'treegrid';
  window: RowWindow;
  page: Rows<Row> | undefined;
  isBusy: boolean;
  head: ComponentChildren;
  cells: (row: Row) => ComponentChildren;
  attributes?: (row: Row) => object;
  whenEmpty: ComponentChildren;
  onKey?: (key: string, row: Row | undefined) => boolean;
  onMove?: () => void; // by the user
  onSelect?: (row: Row) => void;
}

// A table of any length. Only the rows on the screen exist, and past `tallest` the scroll bar is to scale.
export function RowList<Row>(props: Props<Row>) {
  const { window, page } = props;
  const total = page?.total ?? 0;
  const lastFirst = Math.max(0, total - window.visible);
  const first = Math.min(window.first, lastFirst);
  const pixelsPerRow = Math.min(rowHeight, tallest / Math.max(lastFirst, 1));
  const scroller = useRef<HTMLDivElement>(null);
  const knownTop = useRef(0);
  const wheelRest = useRef(0);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (page && first !== window.first && !props.isBusy) window.setFirst(first);
    if (!element || Math.abs(element.scrollTop - first * pixelsPerRow) <= Math.max(1, pixelsPerRow / 2)) return;
    if (element.scrollTop !== knownTop.current) return; // The user has scrolled, and that event is yet to come.
    element.scrollTop = first * pixelsPerRow;
    knownTop.current = element.scrollTop;
  });

  const moveTo = (row: number) => {
    props.onMove?.();
    window.setFirst(clamp(row, 0, lastFirst));
  };
  const onScroll = () => {
    const top = scroller.current?.scrollTop ?? 0;
    if (top === knownTop.current) return;
    knownTop.current = top;
    moveTo(Math.round(top / pixelsPerRow));
  };
  const onWheel = (event: WheelEvent) => {
    if (pixelsPerRow === rowHeight || event.defaultPrevented || event.ctrlKey) return;
    event.preventDefault();
    const rows = wheelRest.current + event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? rowHeight : 1);
    wheelRest.current = rows % 1;
    moveTo(first + Math.trunc(rows));
  };
  const select = (row: number) => {
    props.onMove?.();
    const number = clamp(row, 0, total - 1);
    const chosen = rowAt(page, number);
    ++window.moves.current;
    window.select(number);
    if (chosen) props.onSelect?.(chosen);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: window.visible,
      PageUp: -window.visible,
      End: total,
      Home: -total,
    };
    const step = steps[event.key];
    if (step !== undefined) select((window.selected < 0 ? first - 1 : window.selected) + step);
    if (step !== undefined || props.onKey?.(event.key, rowAt(page, window.selected))) event.preventDefault();
  };

  const numbers = Array.from({ length: Math.min(window.visible + 1, total - first) }, (_, i) => first + i);
  return (
    <div class={`list ${props.class}`} ref={window.ref}>
      <div
        class="scroller"
        ref={scroller}
        role={props.role ?? 'grid'}
        aria-label={props.label}
        aria-rowcount={total + 1}
        aria-busy={props.isBusy}
        aria-activedescendant={numbers.includes(window.selected) ? `${props.class}-${window.selected}` : undefined}
        tabIndex={0}
        onScroll={onScroll}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
      >
        <div class="screen">
          <div class="row head" role="row" aria-rowindex={1}>
            {props.head}
          </div>
          {numbers.map((number) => {
            const row = rowAt(page, number);
            if (!row) return <div class="row pending" key={number} />;
            return (
              <div
                class="row"
                role="row"
                id={`${props.class}-${number}`}
                key={number}
                aria-rowindex={number + 2}
                aria-selected={number === window.selected}
                onClick={() => select(number)}
                {...props.attributes?.(row)}
              >
                {props.cells(row)}
              </div>
            );
          })}
          {page && total === 0 && props.whenEmpty}
        </div>
        <div style={{ height: Math.ceil(lastFirst * pixelsPerRow) }} />
      </div>
    </div>
  );
}

interface CellProps {
  class?: string;
  title?: string;
  children?: ComponentChildren;
}

export function Cell(props: CellProps) {
  return <div role="gridcell" {...props} />;
}

export function Heading(props: CellProps) {
  return <div role="columnheader" {...props} />;
}
