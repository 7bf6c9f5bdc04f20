import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Answers, pageId, type Problem, problemOf, type Query, request, type State, urlOf } from './api';

export interface Answer<T> {
  data?: T;
  problem?: Problem;
  isCurrent: boolean; // if not, the rest answers an earlier query
}

// Asks again whenever the query or the version changes, with one request under way at a time. So a fast scroll or zoom
// never queues work on the server, and the last answer stays on the screen until the next is there.
export function useAnswer<Name extends keyof Answers>(
  name: Name,
  query: Query | null,
  version: string | number = 0,
): Answer<Answers[Name]> {
  const wanted = query && `${urlOf(name, query)}#${version}`;
  const [got, setGot] = useState<{ url?: string; data?: Answers[Name]; problem?: Problem }>({});
  const isAsking = useRef(false);
  useLayoutEffect(() => {
    if (wanted === null || wanted === got.url || isAsking.current) return;
    isAsking.current = true;
    const take = (answer: typeof got) => {
      isAsking.current = false;
      setGot({ url: wanted, ...answer });
    };
    request<Answers[Name]>(wanted).then(
      (data) => take({ data }),
      (error) => take({ problem: problemOf(error) }),
    );
  }, [wanted, got]);
  return wanted === null ? { isCurrent: true } : { ...got, isCurrent: got.url === wanted };
}

// The server ends this page's capture when this stream closes.
export function useServerState(): { state?: State; isConnected: boolean } {
  const [state, setState] = useState<State>();
  const [failures, setFailures] = useState(0);
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    const stream = new EventSource(urlOf('states', { page: pageId }));
    stream.onmessage = (event: MessageEvent<string>) => {
      setState(JSON.parse(event.data) as State);
      setConnected(true);
    };
    stream.onerror = () => {
      stream.close();
      setConnected(false);
      setTimeout(() => setFailures(failures + 1), 1000);
    };
    return () => stream.close();
  }, [failures]);
  return { state, isConnected };
}

// Gives a ref for an element, and the size of its content.
export function useSize(): [(element: Element | null) => void, { width: number; height: number }] {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const observer = useRef<ResizeObserver>();
  const ref = useCallback((element: Element | null) => {
    observer.current?.disconnect();
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    observer.current = new ResizeObserver(measure);
    observer.current.observe(element);
  }, []);
  return [ref, size];
}

export function useKeys(handle: (event: KeyboardEvent) => void): void {
  useLayoutEffect(() => {
    document.addEventListener('keydown', handle);
    return () => document.removeEventListener('keydown', handle);
  });
}

export function useDarkTheme(): [boolean, () => void] {
  const [isDark, setDark] = useState(() => matchMedia('(prefers-color-scheme: dark)').matches);
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  return [isDark, () => setDark(!isDark)];
}
