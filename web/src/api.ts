// What the server in src/ui sends. Times are nanoseconds; those on the timeline count from the first event.

export interface Problem {
  message: string;
  hint: string;
  field?: string;
}

export interface Index {
  version: number;
  events: number;
  origin: string; // the time of the first event
  length: number;
  cpus: number;
  kernel: string;
  hasTimes: boolean;
  hasCalls: boolean;
  hasSamples: boolean;
  hasWaits: boolean;
  hasSpans: boolean;
  lost: number;
  gaps: number;
  missed: number;
  unparsed: number;
  flaw: string; // why an unknown number of events is missing
}

export interface Session {
  id: string;
  name: string;
  isLive: boolean;
  phase: 'starting' | 'capturing' | 'stopping' | 'loading' | 'done' | 'failed';
  read: number;
  command: string;
  form: [string, string][] | null;
  error: Problem | null;
  notes: string[];
  index: Index | null;
}

export interface State {
  targets: string[];
  hasFile: boolean;
  session: Session | null;
  before: Session | null; // what diff compares it with
  attempt: Session | null; // a later capture that came to nothing
}

export interface Rows<Row> {
  first: number;
  total: number;
  rows: Row[];
}

export interface CountRow {
  key: string;
  name: string;
  typed: string;
  probe: string;
  isFunction: boolean;
  cpu: number | null;
  hits: number;
  time: number | null;
  avg: number | null;
  min: number | null;
  p50: number | null;
  p99: number | null;
  max: number | null;
  durations: number[]; // calls that took from 2^(N-1) up to 2^N
}

export interface HitRow {
  number: number;
  time: string;
  cpu: number;
  task: string;
  flags: string;
  name: string;
  text: string;
  hasStack: boolean;
}

export interface GapRow {
  number: number;
  time: string;
  cpu: number;
  lost: number | null;
}

// What the amounts of a flame graph are, and their sum.
export interface Measure {
  whole: number;
  isTime: boolean;
  hit: string;
  quantity: string;
  leftOut: number;
}

export interface Neighbours {
  total: number;
  rows: { name: string; total: number }[];
}

export interface CallNode {
  id: number;
  name: string;
  depth: number;
  hits: number;
  total: number;
  self: number;
  offCpu: number;
}

export interface Lane {
  group: string;
  key: string;
  kind: string;
  startsGroup: boolean;
  startsTrack: boolean;
  isDeep: boolean;
  least: number;
  most: number;
  items: number[]; // from, to, name and count for each; in a counter, time, greatest and last value
}

// The JSON Lines of another zond.
export interface Output {
  lines: string[];
  leftOut: number;
  notes: string[];
  error: Problem | null;
}

export interface Answers {
  check: Output;
  fields: Output;
  answer: Output;
  command: string;
  search: { total: number; isKernel: boolean; probes: string[] };
  'view-command': string;
  counts: Rows<CountRow> & { mostHits: number; chosen: number };
  rows: Rows<HitRow | GapRow> & { all: number; gaps: number; unsearched: number; chosen: number };
  row: (HitRow & { tid: number; duration: number | null; details: string }) | GapRow;
  tree: Rows<CallNode & { hasCallees: boolean; isOpen: boolean }> & Measure;
  functions: Rows<{ name: string; object: string; self: number; total: number }> & Measure;
  neighbours: Measure & { name: string; total: number; self: number; callers: Neighbours; callees: Neighbours };
  flame: Measure & {
    matched: number;
    root: number | null;
    boxes: (CallNode & { x: number; width: number })[];
    hidden: number;
    hiddenTotal: number;
  };
  timeline: Rows<Lane> & { names: string[] };
}

export type Query = Record<string, string | number | boolean | string[] | undefined>;

export const pageId = Math.random().toString(36).slice(2);

class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export const unreachable: Problem = { message: 'zond does not answer', hint: 'is `zond ui` still running?' };

export function problemOf(error: unknown): Problem {
  return error instanceof Refusal ? error.problem : unreachable;
}

export function urlOf(name: string, query: Query = {}): string {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value === undefined || value === false || value === '') continue;
    for (const each of [value].flat()) parameters.append(key, each === true ? '1' : String(each));
  }
  return `api/${name}?${parameters.toString()}`;
}

export async function request<T>(url: string, method = 'GET'): Promise<T> {
  const response = await fetch(url, { method });
  if (response.status === 414) throw new Refusal({ message: 'the request is over 8 KiB', hint: 'shorten the text' });
  const body: unknown = await response.json();
  if (!response.ok) throw new Refusal(body as Problem);
  return body as T;
}

export function act(name: 'start' | 'stop' | 'show-file', query: Query = {}): Promise<State> {
  return request(urlOf(name, { ...query, page: pageId }), 'POST');
}

// An integer that JavaScript would round becomes a string.
export function parseExactly<T>(json: string): T {
  const keep = (token: string) => (/^-?\d+$/.test(token) && !Number.isSafeInteger(+token) ? `"${token}"` : token);
  return JSON.parse(json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, keep)) as T;
}

export function recordsIn<T>(output: Output | undefined, type: string): T[] {
  const lines = output?.lines.filter((line) => line.startsWith(`{"type":"${type}"`) && line.endsWith('}')) ?? [];
  return lines.map((line) => parseExactly<T>(line));
}

export function isRunning(session: Session | null | undefined): boolean {
  return session?.phase === 'starting' || session?.phase === 'capturing' || session?.phase === 'stopping';
}

// The recording of a running capture is always unfinished.
export function isCutShort({ phase, index }: Session): boolean {
  return index !== null && (phase === 'failed' || (phase === 'done' && index.flaw !== ''));
}

export const hasProfile = (index: Index | null) => index !== null && (index.hasSamples || index.hasWaits);
