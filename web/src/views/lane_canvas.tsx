import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Lane } from '../api';
import { hashOf } from '../format';
import { rowHeight } from '../widgets/row_list';

// The times at the two ends of the screen, and the pixels between them.
export interface Scale {
  from: number;
  to: number;
  width: number;
}

export interface Item {
  from: number;
  to: number;
  name: string;
  count: number;
}

export const xOf = (scale: Scale, time: number) => ((time - scale.from) * scale.width) / (scale.to - scale.from);
export const timeOf = (scale: Scale, x: number) => scale.from + (x * (scale.to - scale.from)) / scale.width;

// Round times, some 120 pixels apart.
export function ticksOf(scale: Scale): { step: number; times: number[] } {
  const least = Math.max(1, timeOf(scale, 120) - scale.from);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(scale.from / step) * step; time <= scale.to && times.length < 100; time += step) {
    times.push(time);
  }
  return { step, times };
}

export function itemsOf(lane: Lane, names: string[]): Item[] {
  const size = lane.kind === 'counter' ? 3 : 4;
  return Array.from({ length: lane.items.length / size }, (_, i) => {
    const [from = 0, second = 0, third = 0, next] = lane.items.slice(i * size, i * size + 4);
    if (lane.kind === 'counter') return { from, to: next ?? Infinity, name: `${second}`, count: 1 };
    return { from, to: second, name: names[third] ?? '', count: next ?? 1 };
  });
}

function colourOf(lane: Lane, item: Item, isDark: boolean): string {
  if (lane.kind === 'losses') return isDark ? '#f0616d' : '#f2929a';
  const isMark = lane.kind === 'events';
  return `hsl(${hashOf(item.name) % 360} ${isDark ? 48 : 62}% ${isMark ? 55 : isDark ? 63 : 71}%)`;
}

function paintItems(context: CanvasRenderingContext2D, { lane, names, scale, isDark }: Props) {
  context.font = `11px ${getComputedStyle(context.canvas).fontFamily}`;
  context.textBaseline = 'middle';
  const letterWidth = context.measureText('m').width;
  for (const item of itemsOf(lane, names)) {
    const left = Math.max(xOf(scale, item.from), -2);
    const right = Math.min(xOf(scale, item.to), scale.width + 2);
    if (right < left) continue;
    context.fillStyle = colourOf(lane, item, isDark);
    if (lane.kind === 'events') {
      // Where events are denser than pixels, the height shows how many there are.
      const height = Math.min(rowHeight - 4, 8 + 1.5 * Math.log2(item.count));
      context.fillRect(left, rowHeight - 2 - height, Math.max(1.5, right - left), height);
      continue;
    }
    context.fillRect(left, 2, Math.max(1, right - left - (right - left > 4 ? 1 : 0)), rowHeight - 3);
    const letters = Math.floor((right - left - 8) / letterWidth);
    if (item.count > 1 || letters < 3) continue;
    context.fillStyle = '#14171c';
    const text = item.name.length > letters ? `${item.name.slice(0, letters - 1)}…` : item.name;
    context.fillText(text, Math.max(left, 0) + 4, rowHeight / 2 + 1);
  }
}

function paintCounter(context: CanvasRenderingContext2D, { lane, scale }: Props) {
  const yOf = (value: number) => 2 + ((rowHeight - 4) * (lane.most - value)) / (lane.most - lane.least || 1);
  context.fillStyle = '#5b8def';
  for (let i = 0; i < lane.items.length; i += 3) {
    const [time = 0, greatest = 0, last = 0, next = scale.to] = lane.items.slice(i, i + 4);
    const left = Math.max(xOf(scale, time), -2);
    context.fillRect(left, yOf(0), 1, yOf(greatest) - yOf(0));
    context.fillRect(left, yOf(0), Math.min(xOf(scale, next), scale.width) - left, yOf(last) - yOf(0));
  }
}

interface Props {
  lane: Lane;
  names: string[];
  scale: Scale;
  isDark: boolean;
}

// It draws what it has at the new scale at once, and the server's answer then fills in the detail.
export function LaneCanvas(props: Props) {
  const { lane, scale, isDark } = props;
  const ref = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = ref.current?.getContext('2d');
    if (!context) return;
    context.canvas.width = scale.width * devicePixelRatio;
    context.canvas.height = rowHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = '#8882';
    for (const time of ticksOf(scale).times) context.fillRect(Math.round(xOf(scale, time)), 0, 1, rowHeight);
    (lane.kind === 'counter' ? paintCounter : paintItems)(context, props);
  }, [lane, scale.from, scale.to, scale.width, isDark]);
  return <canvas ref={ref} />;
}
