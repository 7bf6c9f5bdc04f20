// What the agent passes on from BPF programs. The first byte says which it is: the records of a ring, the cells of a
// histogram, or the calls that were still open.
#include "engine/bpf/read/messages.h"
#include "engine/bpf/read/totals.h"
#include "engine/bpf/selection.h"
#include "fuzzing.h"
#include "replayed_capture.h"

namespace zond::bpf {
namespace {

// A site of each shape that the readers tell apart.
class SampleSites {
 public:
  SampleSites() {
    info.symbols = KernelSymbols("1000 T vfs_read\n2000 T ksys_read\n3000 t bpf_prog_1\t[bpf]\n4000 T end\n");
    info.formats.add(EventFormat::parse("ftrace",
                                        "name: kernel_stack\nID: 4\nformat:\n"
                                        "\tfield:int size;\toffset:8;\tsize:4;\tsigned:1;\n"
                                        "\tfield:unsigned long caller[8];\toffset:16;\tsize:64;\tsigned:0;\n",
                                        {}));
    const Operand in_memory = Operand::result().load(0);
    const FetchArgument text{"text", in_memory, "string"};

    ProbedSite& function = add("function", {{kPlaceField}, {"count"}, text, {kAgeField}, {kFirstCpuField}},
                               {{kReturnedField}, {kReturnedToField}, {"ret"}});
    function.function = 0x1000;
    function.waits_for_exit = true;
    add_columns({.keys = {"count", "text", "comm", "pid", "cpu", "stack"}, .of = "ret", .sums = {"count"}}, function);

    add_columns({.keys = {"probe", "caller"}}, add("place", {{"bytes", in_memory, "u8[4]"}}, {}));

    ProbedSite& call = add("system_call", {{"fd"}, text, {"flags", in_memory, "u32"}}, {{"ret"}, text});
    const auto read = [&](SystemCallRead::Kind kind, const Record& record, uint8_t argument, const char* field) {
      return SystemCallRead{kind, &record != &call.first, argument, {}, 0, 0, *record.format.find(field)};
    };
    using Kind = SystemCallRead::Kind;
    call.reads = {read(Kind::text, call.first, 1, "text"), read(Kind::bytes, call.first, 2, "flags"),
                  read(Kind::text, *call.exit, 3, "text"), read(Kind::word, call.first, 0, "fd"),
                  read(Kind::word, *call.exit, kResultWord, "ret")};

    add(kPathCopyEvent, {{"result"}, {"address"}, text}, {}).reads.emplace();
    sizes = {.call_sets = 2,
             .slot_size = static_cast<uint32_t>(sizeof(Beginning) + function.first.size()),
             .shared_cells = 4,
             .sums = 1,
             .key_offset = sizeof(Cell) + kWord,
             .key_size = function.key_size};
  }

  std::deque<ProbedSite> all;
  TraceInfo info;
  TableSizes sizes;

 private:
  Record add_record(const std::string& name, const std::vector<FetchArgument>& arguments) {
    Record record = record_of({"zond_1", name, name}, arguments, kFirstFormatId + info.probes.size());
    info.formats.add(record.format);
    info.probes.push_back(record.event);
    return record;
  }

  ProbedSite& add(const std::string& name, const std::vector<FetchArgument>& at_entry,
                  const std::vector<FetchArgument>& at_exit) {
    ProbedSite& site = all.emplace_back();
    site.number = all.size() - 1;
    site.first_probe = info.probes.size();
    site.first = add_record(name, at_entry);
    if (!at_exit.empty()) site.exit = add_record(name + "_exit", at_exit);
    return site;
  }
};

void read_ring(ByteView records, const SampleSites& sites) {
  PrintEverything sink(sites.info);
  make_repacker(std::make_shared<MessageDecoder>(sites.all, sites.info), {})(records, [&](ByteView bytes) {
    for (PageReader page(bytes, {}); page.next();) {
      if (Event event; sites.info.formats.decode(page.record(), event)) sink.on_event(event);
    }
  });
}

// Rows of cells are refused unless they are whole, which a mutation hardly ever leaves them.
std::string in_whole_cells(ByteView bytes, size_t cell_size) {
  std::string cells(bytes);
  cells.resize((cells.size() + cell_size - 1) / cell_size * cell_size);
  return cells;
}

void with_agent_that_sends(const wire::BpfContents& contents, const std::function<void(Agent&)>& read) {
  std::string conversation;
  wire::append_frame(conversation, wire::Welcome{});
  wire::append_frame(conversation, contents);
  wire::append_frame(conversation, wire::Answers{{{"/proc/1/stack", 0, "[<0>] vfs_read+0x8/0x1000\n"}}});
  ReplayedAgent transport(conversation, "");
  Agent agent(transport, "");
  read(agent);
}

void read_cells(ByteView cells, const SampleSites& sites) {
  const auto decode = [&](const TakenCell& cell, const TraceInfo& info) { return total_of(cell, sites.all, info); };
  with_agent_that_sends(
      {{std::string(sizeof(Counters), '\0'), in_whole_cells(cells, sites.sizes.cell_size())}},
      [&](Agent& agent) { make_cell_reader(agent, sites.sizes, decode, sites.info)->read([](const Total&) {}); });
}

void read_open_calls(ByteView sets, const SampleSites& sites) {
  with_agent_that_sends({{in_whole_cells(sets, sites.sizes.set_size()), in_whole_cells(sets, state::kBitmapSize)}},
                        [&](Agent& agent) {
                          MessageDecoder decoder(sites.all, sites.info);
                          PrintEverything sink(sites.info);
                          deliver_open_calls(agent, sites.sizes, decoder, sites.info, kSecond, sink);
                        });
}

}  // namespace
}  // namespace zond::bpf

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond::bpf;
  static const SampleSites kSites;
  std::string_view input = zond::as_text(data, size);
  try {
    if (zond::take_prefix(input, "R")) {
      read_ring(input, kSites);
    } else if (zond::take_prefix(input, "C")) {
      read_cells(input, kSites);
    } else if (zond::take_prefix(input, "O")) {
      read_open_calls(input, kSites);
    }
  } catch (const zond::Error&) {
    return 0;
  }
  return 0;
}
