import { useState } from 'preact/hooks';
import type { Answers, CallNode, Index } from '../api';
import { countOf, formatCount, formatTime, hashOf, percent, toggled } from '../format';
import { useAnswer, useSize } from '../hooks';
import { Meter } from '../widgets/bars';
import { Search } from '../widgets/controls';
import { Empty, Trouble } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';

const boxHeight = 20;
const allLevels = 1000;

type Zoom = { root?: number; name?: string };
type TreeRow = Answers['tree']['rows'][number];

// Without calls, the tree is made of stacks, and its weights are hits.
const titleOf = (noun: string) => `${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`;
const amountIn = (index: Index) => (index.isTreeTime ? formatTime : formatCount);

interface FlameProps {
  index: Index;
  zoom: Zoom;
  highlight: string;
  onZoom: (zoom: Zoom) => void;
}

function Flame({ index, zoom, highlight, onZoom }: FlameProps) {
  const [ref, { width }] = useSize();
  const { data, problem, isCurrent } = useAnswer('flame', width > 0 ? { ...zoom, width } : null, index.version);
  const boxes = data?.boxes ?? [];
  const rootDepth = boxes.find((box) => box.id === data?.root)?.depth ?? 0;
  const levels = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 1);
  const amount = amountIn(index);
  const describe = (node: CallNode) =>
    `${node.name}\n${amount(node.total)}, ${percent(node.total, data?.whole ?? 0)} of all\n` +
    `${amount(node.self)} in itself\n${countOf(node.hits, index.treeHit)}`;
  return (
    <div class="flame" role="group" aria-label="Flame graph" aria-busy={!isCurrent || !data}>
      <Trouble problem={problem} />
      {data && data.hidden > 0 && (
        <small role="note">
          Too narrow to draw: {countOf(data.hidden, 'frame')}, with{' '}
          {index.isTreeTime ? formatTime(data.hiddenTotal) : countOf(data.hiddenTotal, 'hit')}. Zoom in, or see the
          tree.
        </small>
      )}
      <div ref={ref} style={{ height: levels * boxHeight }}>
        {boxes.map((box) => (
          <div
            class={box.depth < rootDepth || !box.name.includes(highlight) ? 'dim' : ''}
            title={describe(box)}
            style={{
              left: `${100 * box.x}%`,
              width: Math.max(1, box.width * width - 1),
              top: box.depth * boxHeight,
              '--hue': 6 + (hashOf(box.name) % 42),
            }}
            onClick={() => onZoom(box.id === data?.root ? {} : { root: box.id })}
          >
            {box.width * width > 36 && box.name}
          </div>
        ))}
      </div>
    </div>
  );
}

export function GraphView({ index, name }: { index: Index; name: string | undefined }) {
  const [zoom, setZoom] = useState<Zoom>({ name });
  const [highlight, setHighlight] = useState('');
  const [folds, setFolds] = useState({ levels: 3, toggled: [] as number[] });
  const window = useRowWindow();
  const query = { ...window.query, levels: folds.levels, toggled: folds.toggled.join(',') };
  const { data, problem, isCurrent } = useAnswer('tree', index.hasTree ? query : null, index.version);
  if (!index.hasTree) {
    return <Empty title="No calls and no stacks">Capture with graph, or with trace and its stacks.</Empty>;
  }

  const amount = amountIn(index);
  const fold = (row: TreeRow) => row.hasCallees && setFolds({ ...folds, toggled: toggled(folds.toggled, row.id) });
  const onKey = (key: string, row: TreeRow | undefined) => {
    if (key === 'Escape') setZoom({});
    else if (row && key === 'Enter') setZoom({ root: row.id });
    else if (row && (key === ' ' || key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight'))) fold(row);
    else return false;
    return true;
  };
  return (
    <>
      <div class="toolbar">
        <Search label="Highlight a function" value={highlight} onChange={setHighlight} />
        <button disabled={zoom.root === undefined && !zoom.name} onClick={() => setZoom({})}>
          Reset zoom
        </button>
        <button onClick={() => setFolds({ levels: allLevels, toggled: [] })}>Unfold all</button>
        <button onClick={() => setFolds({ levels: 0, toggled: [] })}>Fold all</button>
        <small>
          {data && (index.isTreeTime ? `${formatTime(data.whole)} in all` : `Stacks of ${countOf(data.whole, 'hit')}`)}
          {index.leftOutOfTree > 0 && `; the tree is full, and leaves out ${countOf(index.leftOutOfTree, 'call')}`}
        </small>
      </div>
      <Flame index={index} zoom={zoom} highlight={highlight} onZoom={setZoom} />
      <Trouble problem={problem} />
      <RowList
        label="Call tree"
        class="tree"
        role="treegrid"
        window={window}
        page={data}
        isBusy={!isCurrent}
        whenEmpty={null}
        onKey={onKey}
        attributes={(row) => ({
          'aria-level': row.depth + 1,
          'aria-expanded': row.hasCallees ? row.isOpen : undefined,
          onDblClick: () => setZoom({ root: row.id }),
        })}
        head={
          <>
            <Heading>Function</Heading>
            <Heading class="number">{index.isTreeTime ? titleOf(index.treeHit) : ''}</Heading>
            <Heading class="number">Total</Heading>
            <Heading />
            <Heading class="number">Share</Heading>
            <Heading class="number">Self</Heading>
            <Heading class="number">{index.treeHit === 'call' ? 'Off-CPU' : ''}</Heading>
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
              {highlight && row.name.includes(highlight) ? <mark>{row.name}</mark> : row.name}
            </Cell>
            <Cell class="number">{index.isTreeTime && formatCount(row.hits)}</Cell>
            <Cell class="number">{amount(row.total)}</Cell>
            <Cell>
              <Meter part={row.total} whole={data?.whole ?? 0} />
            </Cell>
            <Cell class="number faint">{percent(row.total, data?.whole ?? 0)}</Cell>
            <Cell class="number">{amount(row.self)}</Cell>
            <Cell class="number">{index.treeHit === 'call' && formatTime(row.offCpu > 0 ? row.offCpu : null)}</Cell>
          </>
        )}
      />
    </>
  );
}
