import { hasProfile } from '../api';
import { profileTimes } from '../capture/form';
import { percent } from '../format';
import { useAnswer } from '../hooks';
import { usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Choice } from '../widgets/controls';
import { Empty } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';
import { amountIn, FlameFrame, type FlameProps, useFlameRows } from './flame';

function Profile({ index, question }: FlameProps) {
  const { place, go } = usePlace();
  const window = useRowWindow();
  const query = { ...question, ...window.query, search: place.match };
  const { data, problem, isCurrent } = useAnswer('functions', query, index.version);
  const recorded = !index.hasWaits ? 'on-CPU' : index.hasSamples ? 'both' : 'off-CPU';
  const amount = amountIn(data);
  const whole = data?.whole ?? 0;
  const rows = useFlameRows(question, ({ name }) => ({ rootName: name }));
  const controls = (
    <Choice<string>
      label="Time"
      options={profileTimes}
      value={place.time ?? recorded}
      onChange={(time) => go({ time })}
    />
  );
  return (
    <FlameFrame index={index} question={question} measure={data} problem={problem} controls={controls}>
      <RowList
        label="Functions"
        class="functions"
        window={window}
        page={data}
        isBusy={!isCurrent}
        whenEmpty={<Empty title={place.match ? 'No function matches' : 'No samples or waits'} />}
        onSelect={rows.onSelect}
        onKey={rows.onKey}
        head={
          <>
            <Heading>Function</Heading>
            <Heading class="number">Self</Heading>
            <Heading />
            <Heading class="number">Share</Heading>
            <Heading class="number">Total</Heading>
            <Heading>Object</Heading>
          </>
        }
        cells={(row) => (
          <>
            <Cell class="code" title={row.name}>
              {row.name}
            </Cell>
            <Cell class="number">{amount(row.self)}</Cell>
            <Cell>
              <Meter part={row.self} whole={whole} />
            </Cell>
            <Cell class="number faint">{percent(row.self, whole)}</Cell>
            <Cell class="number">{amount(row.total)}</Cell>
            <Cell class="code faint">{row.object}</Cell>
          </>
        )}
      />
    </FlameFrame>
  );
}

export function ProfileView(props: FlameProps) {
  if (hasProfile(props.index)) return <Profile {...props} />;
  return <Empty title="No samples and no waits">Capture with profile. Graph shows the stacks of hits.</Empty>;
}
