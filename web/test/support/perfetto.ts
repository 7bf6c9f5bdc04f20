import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { scratchFile, zond } from './zond';

export interface Slice {
  track: string;
  path: string;
  length: number;
}

// Exports a recording, has protoc decode it, and pairs the slices as Perfetto does: by track, after a stable sort.
export function readPerfetto(recording: string, ...options: string[]) {
  const file = scratchFile('out.pftrace');
  zond('export', recording, '-o', file, ...options);
  const input = readFileSync(file);
  const decoded = spawnSync('protoc', ['--decode=Trace', 'test/perfetto.proto'], { input, maxBuffer: 1 << 30 });
  assert.equal(decoded.stderr.toString(), '');
  assert.equal(decoded.status, 0);
  const text = decoded.stdout.toString();
  assert.doesNotMatch(text, /^ *\d+[: ]/m, 'a field is not in the schema');

  const packets = text.split(/^packet \{/m).map((packet) => packet.replace(/\s+/g, ' '));
  const field = (packet: string, name: string) => new RegExp(` ${name}: "?([^"]*?)"? [a-z}]`).exec(packet)?.[1] ?? '';
  const nameOf = (packet: string) => /track_uuid: \d+ name: "(.*)" \}|uuid: \d+ name: "(.*?)"/.exec(packet);
  const tracks = new Map<string, { name: string; open: { name: string; at: number }[] }>();
  const events = packets.flatMap((packet) => {
    if (packet.includes(' track_descriptor {')) {
      assert(!packet.includes('parent_uuid') || tracks.has(field(packet, 'parent_uuid')), packet);
      tracks.set(field(packet, 'uuid'), { name: nameOf(packet)?.[2] ?? '', open: [] });
    }
    if (!packet.includes(' track_event {')) return [];
    const track = tracks.get(field(packet, 'track_uuid'));
    assert(track, `no track was described for ${packet}`);
    return { track, at: +field(packet, 'timestamp'), type: field(packet, 'type'), name: nameOf(packet)?.[1] ?? '' };
  });

  const slices: Slice[] = [];
  for (const { track, at, type, name } of events.sort((a, b) => a.at - b.at)) {
    if (type === 'TYPE_SLICE_BEGIN') track.open.push({ name, at });
    if (type !== 'TYPE_SLICE_END') continue;
    const path = track.open.map((open) => open.name).join(';');
    const begin = track.open.pop();
    assert(begin, 'an end has no beginning');
    slices.push({ track: track.name, path, length: at - begin.at });
  }
  for (const track of tracks.values()) assert.deepEqual(track.open, []);
  return { packets, slices };
}
