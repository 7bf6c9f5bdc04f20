import { profileTimes } from '../capture/form';
import { percent } from '../format';
import { useAnswer } from '../hooks';
import { usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Choice } from '../widgets/controls';
import { Empty } from '../widgets/notices';
import { Cell, Heading, RowList, useRowWindow } from '../widgets/row_list';
import { ViewTrouble } from './filter_bar';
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

function Profile({ index, question }: FlameProps) {
  const { place, go } = usePlace();
  const window = useRowWindow();
  const query = { ...question, ...window.query, search: place.match };
  const { data, problem, isCurrent } = useAnswer('functions', query, index.version);
  const recorded = !index.hasWaits ? 'on-CPU' : index.hasSamples ? 'both' : 'off-CPU';
  const amount = amountIn(data);
  const whole = data?.whole ?? 0;
  return (
    <>
      <div class="toolbar">
        <FlameControls />
        <Choice<string>
          label="Time"
          options={profileTimes}
          value={place.time ?? recorded}
          onChange={(time) => go({ time })}
        />
        <Total measure={data} />
      </div>
      <ViewTrouble problem={problem} />
      <Flame index={index} question={question} />
      <div class="beside">
        <RowList
          label="Functions"
          class="functions"
          window={window}
          page={data}
          isBusy={!isCurrent}
          whenEmpty={<Empty title={place.match ? 'No function matches' : 'No samples or waits'} />}
          onSelect={(row) => go({ focus: row.name })}
          onKey={(key, row) => {
            if (key === 'Escape') go(noZoom);
            else if (row && key === 'Enter') go({ ...noZoom, rootName: row.name });
            else if (row && key === 'e') go(eventsOfFunction(question, row.name));
            else return false;
            return true;
          }}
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
        <Neighbourhood index={index} question={question} />
      </div>
    </>
  );
}

export function ProfileView(props: FlameProps) {
  if (props.index.hasSamples || props.index.hasWaits) return <Profile {...props} />;
  return <Empty title="No samples and no waits">Capture with profile. Graph shows the stacks of hits.</Empty>;
}
