import { useState } from 'preact/hooks';
import type { Answers } from '../api';
import { formatCount, formatTime, percent, toggled } from '../format';
import { useAnswer } from '../hooks';
import { usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Empty } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';
import { PlaceField, ViewTrouble } from './filter_bar';
import {
  amountIn,
  eventsOfFunction,
  Flame,
  FlameControls,
  type FlameProps,
  Neighbourhood,
  noZoom,
  Total,
} from './flame';

const allLevels = 1000;

type TreeRow = Answers['tree']['rows'][number];

const titleOf = (noun: string) => `${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`;

// Without calls, the tree is made of stacks, and its weights are hits.
export function GraphView({ index, question }: FlameProps) {
  const { place, go } = usePlace();
  const { match } = place;
  const [folds, setFolds] = useState({ levels: 3, toggled: [] as number[] });
  const window = useRowWindow();
  const query = { ...question, ...window.query, levels: folds.levels, toggled: folds.toggled.join(',') };
  const { data, problem, isCurrent } = useAnswer('tree', query, index.version);
  const amount = amountIn(data);
  const fold = (row: TreeRow) => row.hasCallees && setFolds({ ...folds, toggled: toggled(folds.toggled, row.id) });
  const zoomTo = (row: TreeRow) => go({ ...noZoom, root: `${row.id}` });
  const onKey = (key: string, row: TreeRow | undefined) => {
    if (key === 'Escape') go(noZoom);
    else if (row && key === 'Enter') zoomTo(row);
    else if (row && key === 'e') go(eventsOfFunction(question, row.name));
    else if (row && (key === ' ' || key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight'))) fold(row);
    else return false;
    return true;
  };
  return (
    <>
      <div class="toolbar">
        <FlameControls />
        <button onClick={() => setFolds({ levels: allLevels, toggled: [] })}>Unfold all</button>
        <button onClick={() => setFolds({ levels: 0, toggled: [] })}>Fold all</button>
        {index.hasCalls && <PlaceField name="depth" label="levels" example="all" />}
        {index.hasCalls && <PlaceField name="over" label="over" example="1ms" />}
        <Total measure={data} />
      </div>
      <ViewTrouble problem={problem} />
      <Flame index={index} question={question} />
      <div class="beside">
        <RowList
          label="Call tree"
          class="tree"
          role="treegrid"
          window={window}
          page={data}
          isBusy={!isCurrent}
          whenEmpty={<Empty title="No calls and no stacks">Capture with graph, or with trace and its stacks.</Empty>}
          onKey={onKey}
          onSelect={(row) => go({ focus: row.name })}
          attributes={(row) => ({
            'aria-level': row.depth + 1,
            'aria-expanded': row.hasCallees ? row.isOpen : undefined,
            onDblClick: () => zoomTo(row),
          })}
          head={
            <>
              <Heading>Function</Heading>
              <Heading class="number">{data?.isTime && titleOf(data.hit)}</Heading>
              <Heading class="number">Total</Heading>
              <Heading />
              <Heading class="number">Share</Heading>
              <Heading class="number">Self</Heading>
              <Heading class="number">{index.hasCalls && 'Off-CPU'}</Heading>
            </>
          }
          cells={(row) => (
            <>
              <Cell class="code">
                <span
                  class="twisty"
                  style={{ marginLeft: 14 * row.depth }}
                  onClick={() => fold(row)}
                  onDblClick={(event) => event.stopPropagation()}
                />
                {match && row.name.includes(match) ? <mark>{row.name}</mark> : row.name}
              </Cell>
              <Cell class="number">{data?.isTime && formatCount(row.hits)}</Cell>
              <Cell class="number">{amount(row.total)}</Cell>
              <Cell>
                <Meter part={row.total} whole={data?.whole ?? 0} />
              </Cell>
              <Cell class="number faint">{percent(row.total, data?.whole ?? 0)}</Cell>
              <Cell class="number">{amount(row.self)}</Cell>
              <Cell class="number">{index.hasCalls && formatTime(row.offCpu > 0 ? row.offCpu : null)}</Cell>
            </>
          )}
        />
        <Neighbourhood index={index} question={question} />
      </div>
    </>
  );
}
