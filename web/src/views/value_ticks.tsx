import type { Index } from '../api';
import { isSpan } from '../capture/form';
import { usePlace } from '../place';
import { Tick } from '../widgets/controls';

// --decode and --open.
export function ValueTicks({ index }: { index: Index | null }) {
  const { place, go } = usePlace();
  const tick = (name: 'decode' | 'open', label: string) => (
    <Tick label={label} value={!!place[name]} onChange={(isOn) => go({ [name]: isOn ? '1' : '', row: '' })} />
  );
  const hasSpans = index?.hasSpans || place.open || isSpan(place.event ?? '');
  return (
    <>
      {tick('decode', 'Decoded')}
      {hasSpans && tick('open', 'Still open')}
    </>
  );
}
