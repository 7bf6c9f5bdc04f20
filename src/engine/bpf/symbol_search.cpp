// The kernel takes a second to print its symbols and its traceable functions, and a tenth of that to run a program over
// them that picks out a few.
#include <fmt/format.h>

#include "engine/bpf/code/assembler.h"
#include "engine/bpf/kernel_facts.h"
#include "engine/bpf/suitability.h"
#include "engine/engine.h"
#include "engine/survey.h"
#include "probe/function_pattern.h"
#include "resolve/kernel/kernel.h"

namespace zond {
namespace bpf {
namespace {

// Those by which code is told from data, and from what was freed after boot.
constexpr std::string_view kSectionBounds[] = {"_stext", "_etext", "_sinittext", "_einittext", "_end"};
constexpr size_t kMostPrefixes = 64;

// The address, its first two words, the type, the name, and the address's first name with any module.
constexpr char kLineFormat[32] = "%llx %llx %llx %c %s %ps\n";

// Totals by these keys have no addresses to name.
bool prints_no_symbols(const Question& question) {
  const auto is_no_address = [](const std::string& key) {
    return includes(split_words("comm pid tid cpu probe"), key);
  };
  const HistogramSpec* histogram = question.needs().histogram;
  return why_events_are_needed(question).empty() &&
         (histogram == nullptr || std::ranges::all_of(histogram->keys, is_no_address));
}

// What the names of the probed functions begin with; nothing if a probe needs more than those.
std::optional<std::set<std::string>> prefixes_of(const Question& question, const Kernel& kernel) {
  std::set<std::string> prefixes;
  for (const Probe& probe : question.all_probes()) {
    const ProbeKind kind = ProbeKind::of(probe, kernel.sources.get());
    if (kind.is == ProbeKind::Is::syscall || kind.is_in_user_code() || !find_tracepoints(kernel, probe.where).empty())
      continue;
    const std::string prefix(Glob(probe.where).literal_prefix());
    if (!is_identifier(prefix) || contains(probe.where, ":") || probe.offset) return std::nullopt;
    prefixes.insert(prefix);
  }
  return prefixes.size() <= kMostPrefixes ? std::optional(prefixes) : std::nullopt;
}

std::string search_program(const KernelFacts& facts, std::set<std::string> prefixes) {
  const Address symbol{r7};
  const auto member = [&](const char* name) { return symbol + facts.offset_of("kallsym_iter", name); };
  const Address format{frame, -32};
  const Address values{frame, -80};
  Assembler code;
  const Label found = code.label();
  const Label done = code.label();
  code.move(r6, r1);
  code.load(r7, {r6, kWord});
  code.jump_if(r7, Is::equal, 0, done);
  code.load(r0, member("name"));
  for (const std::string_view bound : kSectionBounds) prefixes.insert(std::string(bound) + '\0');
  for (const std::string& prefix : prefixes) {
    const Label next = code.label();
    code.move(r1, r0);
    code.keep_bits(r1, low_bytes(UINT64_MAX, std::min<size_t>(prefix.size(), kWord)));
    code.jump_if(r1, Is::unequal, word_at(prefix + std::string(kWord, '\0'), 0), next);
    for (size_t at = kWord; at < std::min<size_t>(prefix.size(), 100); ++at) {
      code.load(r1, member("name") + at, 1);
      code.jump_if(r1, Is::unequal, prefix[at], next);
    }
    code.jump(found);
    code.place(next);
  }
  code.jump(done);

  code.place(found);
  code.load(r0, member("show_value"), 1);  // as kernel.kptr_restrict allows
  code.jump_if(r0, Is::equal, 0, done);
  for (uint32_t at = 0; at < sizeof kLineFormat; at += kWord)
    code.store(format + at, word_at({kLineFormat, sizeof kLineFormat}, at));
  code.load(r3, member("value"));
  code.store(values, r3);
  code.store(values + 5 * kWord, r3);
  code.point_to(r1, values + kWord);
  code.move(r2, 2 * kWord);
  code.call(Helper::read_kernel);
  code.load(r0, member("type"), 1);
  code.store(values + 3 * kWord, r0);
  code.point_to(r0, member("name"));
  code.store(values + 4 * kWord, r0);
  code.load(r1, {r6});
  code.load(r1, {r1, facts.offset_of("bpf_iter_meta", "seq")});
  code.point_to(r2, format);
  code.move(r3, sizeof kLineFormat);
  code.point_to(r4, values);
  code.move(r5, 6 * kWord);
  code.call(Helper::print);
  code.place(done);
  code.return_with(0);
  return code.finish();
}

// On x86 that is a five-byte nop, or a call or a jump while it is in use, after any landing pad for indirect branches.
// What only looks so fails to attach, and then the lists are read.
bool begins_with_ftrace_hook(uint64_t first_word, uint64_t second_word) {
  constexpr uint64_t kNop = 0x0000441f0f;
  const auto is_hook = [](uint64_t bytes) { return low_bytes(bytes, 5) == kNop || (bytes & 0xfe) == 0xe8; };
  const bool has_pad = includes(std::array<uint64_t, 3>{0xfa1e0ff3, 0x001f0f66, 0xd6401f0f}, low_bytes(first_word, 4));
  return is_hook(has_pad ? first_word >> 32 | second_word << 32 : first_word);
}

void take_lines(std::string_view found, Kernel& kernel) {
  std::string symbols;
  std::string functions;
  std::string_view last_address;
  for (const std::string_view line : split(found, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() < 6) continue;
    const std::string module = words.size() > 6 ? "\t" + std::string(words[6]) : "";
    const auto add = [&](std::string_view name) {
      symbols += fmt::format("{} {} {}{}\n", words[0], words[3], name, module);
    };
    const bool is_first_name = std::exchange(last_address, words[0]) != words[0];
    if (is_first_name && words[5] != words[4]) add(words[5]);
    add(words[4]);
    if (is_first_name &&
        begins_with_ftrace_hook(parse_number(words[1], 16).value_or(0), parse_number(words[2], 16).value_or(0)))
      functions += fmt::format("{}{}{}\n", words[5], module.empty() ? "" : " ", trim(module));
  }
  kernel.symbols = KernelSymbols(std::move(symbols));
  kernel.load_functions(std::move(functions));
}

}  // namespace
}  // namespace bpf

bool survey_names_for_bpf(Agent& agent, Kernel& kernel, const Question& question) {
  if (!kernel.bpf.why_unusable.empty() || !bpf::prints_no_symbols(question)) return false;
  survey_tracepoints(agent, kernel, each_of(question.probes, &Probe::where));
  try {
    const auto prefixes = bpf::prefixes_of(question, kernel);
    if (!prefixes || prefixes->empty()) return prefixes.has_value();
    const bpf::KernelFacts facts(kernel);
    if (!facts.is_x86) return false;
    const wire::BpfProgram program{BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, facts.function_id("bpf_iter_ksym"),
                                   bpf::search_program(facts, *prefixes)};
    const auto reply = agent.call<wire::Applied>(
        wire::BpfTrial{{{.program = program}, {.link = wire::BpfLink{wire::BpfLink::Kind::iterator}}}});
    bpf::take_lines(reply.failures.empty() ? reply.printed : "", kernel);
    return !kernel.functions.empty();
  } catch (const EngineCannot&) {
    return false;
  }
}

}  // namespace zond
