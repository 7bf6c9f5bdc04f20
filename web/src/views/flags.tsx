// The five letters of the kernel's latency format, by their place.
const meanings: Record<string, string>[] = [
  {
    '.': 'Interrupts are on',
    d: 'Interrupts are off',
    b: 'Softirqs are off',
    D: 'Interrupts and softirqs are off',
  },
  {
    '.': 'No task switch is due',
    n: 'A task switch is due: the task is flagged',
    p: 'A task switch is due: the preemption count is flagged',
    N: 'A task switch is due: the task and the preemption count are flagged',
    l: 'A lazy task switch is due',
    b: 'A lazy task switch is due, and the task is flagged',
    L: 'A lazy task switch is due, and the preemption count is flagged',
    B: 'A lazy task switch is due, and both the task and the preemption count are flagged',
  },
  {
    '.': 'In a task, and in no interrupt',
    s: 'In a softirq',
    h: 'In a hardware interrupt',
    H: 'In a hardware interrupt that came during a softirq',
    z: 'In a non-maskable interrupt',
    Z: 'In a non-maskable interrupt that came during a hardware interrupt',
  },
  { '.': 'Preemption is on' },
  { '.': 'The task may move to another CPU' },
];

export function meaningOf(letter: string, place: number): string {
  const depth = `${place === 3 ? 'Preemption' : 'Moving to another CPU'} is off, at depth ${parseInt(letter, 16)}`;
  return meanings[place]?.[letter] ?? (place < 3 ? 'Unknown' : depth);
}

export function Flags({ flags }: { flags: string }) {
  return (
    <span class="flags">
      {[...flags].map((letter, place) => (
        <abbr key={place} class={letter === '.' ? '' : 'set'} title={meaningOf(letter, place)}>
          {letter}
        </abbr>
      ))}
    </span>
  );
}
