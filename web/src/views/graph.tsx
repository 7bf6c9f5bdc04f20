import { useState } from 'preact/hooks';
import type { Answers } from '../api';
import { formatCount, formatTime, percent, toggled } from '../format';
import { useAnswer } from '../hooks';
import { usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Empty } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';
import { PlaceField } from './filter_bar';
import { amountIn, FlameFrame, type FlameProps, useFlameRows } from './flame';

const allLevels = 1000;

type TreeRow = Answers['tree']['rows'][number];

const titleOf = (noun: string) => `${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`;

// Without calls, the tree is made of stacks, and its weights are hits.
export function GraphView({ index, question }: FlameProps) {
  const { match } = usePlace().place;
  const [folds, setFolds] = useState({ levels: 3, toggled: [] as number[] });
  const window = useRowWindow();
  const query = { ...question, ...window.query, levels: folds.levels, toggled: folds.toggled.join(',') };
  const { data, problem, isCurrent } = useAnswer('tree', query, index.version);
  const amount = amountIn(data);
  const fold = (row: TreeRow) => row.hasCallees && setFolds({ ...folds, toggled: toggled(folds.toggled, row.id) });
  const rows = useFlameRows<TreeRow>(question, (row) => ({ root: `${row.id}` }));
  const onKey = (key: string, row: TreeRow | undefined) => {
    const isFolding = row && (key === ' ' || key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight'));
    if (isFolding) fold(row);
    return isFolding || rows.onKey(key, row);
  };
  const controls = (
    <>
      <button onClick={() => setFolds({ levels: allLevels, toggled: [] })}>Unfold all</button>
      <button onClick={() => setFolds({ levels: 0, toggled: [] })}>Fold all</button>
      {index.hasCalls && <PlaceField name="depth" label="levels" example="all" />}
      {index.hasCalls && <PlaceField name="over" label="over" example="1ms" />}
    </>
  );
  return (
    <FlameFrame index={index} question={question} measure={data} problem={problem} controls={controls}>
      <RowList
        label="Call tree"
        class="tree"
        role="treegrid"
        window={window}
        page={data}
        isBusy={!isCurrent}
        whenEmpty={<Empty title="No calls and no stacks">Capture with graph, or with trace and its stacks.</Empty>}
        onKey={onKey}
        onSelect={rows.onSelect}
        attributes={(row) => ({
          'aria-level': row.depth + 1,
          'aria-expanded': row.hasCallees ? row.isOpen : undefined,
          onDblClick: () => rows.zoomTo(row),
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
    </FlameFrame>
  );
}
