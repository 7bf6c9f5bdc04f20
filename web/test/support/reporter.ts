import { inspect } from 'node:util';

interface TestEvent {
  type: string;
  data: { name: string; skip?: string | boolean; message?: string; details?: { duration_ms: number; error?: Error } };
}

// Reports as GoogleTest does, so that scripts/test adds all suites up in one way.
export default async function* report(events: AsyncIterable<TestEvent>) {
  for await (const { type, data } of events) {
    const line = (verdict: string) => `[${verdict}] ${data.name} (${Math.round(data.details?.duration_ms ?? 0)} ms)\n`;
    if (type === 'test:fail') {
      yield `${inspect(data.details?.error?.cause ?? data.details?.error)}\n${line('  FAILED  ')}`;
    } else if (type === 'test:pass' && !data.skip) {
      yield line('       OK ');
    } else if (type === 'test:pass' && data.skip !== 'test name does not match pattern') {
      yield `${data.skip}\n${line('  SKIPPED ')}`;
    } else if (type === 'test:diagnostic' && data.message?.includes('Error')) {
      yield `${data.message}\n`;
    }
  }
}
