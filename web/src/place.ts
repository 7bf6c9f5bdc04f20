import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { Index, Problem, Query } from './api';

export const views = ['count', 'trace', 'graph', 'timeline', 'hist', 'latency', 'profile', 'slow', 'diff'] as const;
export type ViewName = (typeof views)[number];

// What narrows every view. The range is in nanoseconds from the first event.
const narrowing = ['event', 'condition', 'comm', 'pid', 'tid', 'cpu', 'from', 'to'] as const;
// What single views are asked.
const options = ['by', 'of', 'sum', 'decode', 'open', 'kind', 'time', 'depth', 'over', 'threshold'] as const;
// The hits behind a number of another view, as src/ui/index/hit_choice.h takes them.
export const picks = ['name', 'typed', 'frame', 'key', 'low', 'high'] as const;
// What is searched for, and what is selected, in the list, the counts, the flame graphs and the timeline.
const inList = ['search', 'row', 'at', 'lane'] as const;
const inOthers = [
  'find',
  'sort',
  'reverse',
  'perCpu',
  'counted',
  'match',
  'root',
  'rootName',
  'focus',
  'owner',
] as const;

const keys = ['in', 'view', ...narrowing, ...options, ...picks, ...inList, ...inOthers, 'lanes'] as const;

// Where the user is. All of it is in the address, after the #. `in` is the session that it is about.
export type Place = Partial<Record<(typeof keys)[number], string>>;

const placeIn = (hash: string): Place => Object.fromEntries(new URLSearchParams(hash.slice(1)));

export function hashOfPlace(place: Place): string {
  const pairs = keys.flatMap((key) => (place[key] ? [[key, place[key]]] : []));
  return `#${new URLSearchParams(pairs).toString()}`;
}

export const without = (names: readonly (keyof Place)[]): Place => Object.fromEntries(names.map((name) => [name, '']));

// The way to the list of some events.
export const toEvents = (changes: Place): Place => ({ ...without([...picks, ...inList]), view: 'trace', ...changes });

export const narrowedBy = ({ condition }: Place, test: string) => (condition ? `(${condition}) && ${test}` : test);

// The names are those of src/ui/view_question.cpp, which takes of them what the view has a use for.
export function questionOf(place: Place, index: Index | null, view: string): Query {
  const time = (ns: string | undefined) => (ns && index?.hasTimes ? `+${ns}ns` : undefined);
  const { event, condition, comm, pid, tid, cpu, by, of, sum, decode, open, depth } = place;
  return {
    ...{ verb: view, probes: event, condition, comm, pid, tid, cpu, by, of, sum, decode, open, depth },
    from: time(place.from),
    to: time(place.to),
    kind: place.kind || 'wakeup',
    over: view === 'slow' ? place.threshold : place.over,
    onCpu: place.time === 'on-CPU',
    offCpu: place.time === 'off-CPU',
    wall: place.time === 'both',
  };
}

const stepMs = 1000; // Changes to the same thing that follow each other sooner are one step for Back.
const writeMs = 100; // Browsers refuse a page that writes its address more often.

// `first` stands in for an address that is about another session, or says nothing. A change with `isStep` false
// only completes the last one.
export function useAddress(first: Place) {
  const [written, setWritten] = useState(() => placeIn(location.hash));
  const last = useRef({ changed: '', at: 0, writtenAt: 0, timer: 0, hash: '' }).current;
  const place = (written.in ?? '') === (first.in ?? '') ? { view: first.view, ...written } : first;
  const latest = useRef(place);
  latest.current = place;

  const catchUp = () => {
    clearTimeout(last.timer);
    if (last.hash) history.replaceState(null, '', last.hash);
    Object.assign(last, { hash: '', writtenAt: Date.now() });
  };
  useEffect(() => {
    const read = () => {
      Object.assign(last, { hash: '', changed: '' });
      setWritten(placeIn(location.hash));
    };
    addEventListener('popstate', read);
    return () => removeEventListener('popstate', read);
  }, []);

  const go = (changes: Place, isStep = true) => {
    const hash = hashOfPlace({ ...latest.current, ...changes });
    if (hash === hashOfPlace(latest.current)) return;
    const changed = Object.keys(changes).join();
    if (isStep && ('view' in changes || changed !== last.changed || Date.now() - last.at > stepMs)) {
      catchUp();
      history.pushState(null, '', hash);
    } else {
      last.hash = hash;
      clearTimeout(last.timer);
      if (Date.now() - last.writtenAt >= writeMs) catchUp();
      else last.timer = window.setTimeout(catchUp, writeMs);
    }
    Object.assign(last, { changed, at: Date.now() });
    setWritten((latest.current = placeIn(hash)));
  };
  return [place, go] as const;
}

export interface Investigation {
  place: Place;
  go: (changes: Place, isStep?: boolean) => void;
  blame: (problem: Problem | undefined) => void; // shows it beside its field of the filter
}

export const PlaceContext = createContext<Investigation>({ place: {}, go: () => {}, blame: () => {} });
export const usePlace = () => useContext(PlaceContext);
