import { useLayoutEffect, useState } from 'preact/hooks';
import { clamp, formatCount } from '../format';
import { useAnswer } from '../hooks';
import { Trouble } from '../widgets/notices';

interface Props {
  target: number;
  text: string;
  isInvalid: boolean;
  onText: (text: string) => void;
  onChoose: (probe: string) => void;
}

// Enter takes the highlighted match, or else the text as it is: a glob, or a whole probe.
export function ProbeSearch({ target, text, isInvalid, onText, onChoose }: Props) {
  const [active, setActive] = useState(-1);
  const [hasFocus, setFocus] = useState(false);
  const wanted = text.trim();
  const isOpen = hasFocus && wanted !== '' && !wanted.includes(' ');
  const { data, problem, isCurrent } = useAnswer('search', isOpen ? { target, text: wanted } : null);
  const matches = data?.probes ?? [];
  useLayoutEffect(() => {
    document.getElementById(`match-${active}`)?.scrollIntoView({ block: 'nearest' });
  }, [active]);

  const choose = (probe: string) => {
    setActive(-1);
    onChoose(probe);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      setActive(clamp(active + (event.key === 'ArrowDown' ? 1 : -1), -1, matches.length - 1));
    } else if (event.key === 'Enter' && wanted !== '' && !event.ctrlKey && !event.metaKey) {
      choose(matches[active] ?? wanted);
    } else if (event.key === 'Escape') {
      onText('');
    } else {
      return;
    }
    event.preventDefault();
  };
  const kindOf = (probe: string) => (!data?.isKernel ? '' : probe.includes(':') ? 'tracepoint' : 'function');

  return (
    <div class="combo">
      <input
        id="probes"
        role="combobox"
        aria-expanded={isOpen}
        aria-controls="matches"
        aria-activedescendant={active >= 0 ? `match-${active}` : undefined}
        aria-invalid={isInvalid}
        aria-describedby="probes-problem"
        placeholder="vfs_read, icmp*, sched:, libc:"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => {
          setActive(-1);
          onText(event.currentTarget.value);
        }}
        onKeyDown={onKeyDown}
        onFocus={() => setFocus(true)}
        onBlur={() => setFocus(false)}
      />
      {isOpen && (
        <div class="matches" onMouseDown={(event) => event.preventDefault()}>
          <ul id="matches" role="listbox" aria-label="Matches" aria-busy={!isCurrent} tabIndex={-1}>
            {matches.map((probe, i) => (
              <li role="option" id={`match-${i}`} aria-selected={i === active} key={i} onClick={() => choose(probe)}>
                <span>{probe}</span>
                <small aria-hidden>{kindOf(probe)}</small>
              </li>
            ))}
          </ul>
          <Trouble problem={isCurrent ? problem : undefined} />
          <footer>
            {!isCurrent ? 'Searching…' : `${formatCount(data?.total ?? 0)} found. Enter adds the text as it is.`}
          </footer>
        </div>
      )}
    </div>
  );
}
