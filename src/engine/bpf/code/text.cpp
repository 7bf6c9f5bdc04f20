#include "engine/bpf/code/text.h"

#include <array>

#include "base/glob.h"
#include "engine/engine.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

void require_prefix(Program& program, const Text& text, std::string_view prefix, Label otherwise) {
  if (prefix.size() > text.size) return program.jump(otherwise);
  for (size_t at = 0; at < prefix.size(); ++at) {
    program.load(r0, text.start + at, 1);
    program.jump_if(r0, Is::unequal, static_cast<uint8_t>(prefix[at]), otherwise);
  }
}

// The length of what stands for one character at the pattern's start. A `[` that is not closed stands for itself.
size_t element_length(std::string_view pattern) {
  if (pattern[0] == '\\') return std::min<size_t>(2, pattern.size());
  if (pattern[0] != '[') return 1;
  const size_t first = pattern.size() > 1 && (pattern[1] == '!' || pattern[1] == '^') ? 2 : 1;
  for (size_t at = first; at < pattern.size(); ++at) {
    if (pattern[at] == ']' && at > first) return at + 1;
    const size_t class_end = pattern.substr(at).starts_with("[:") ? pattern.find(":]", at) : pattern.npos;
    at = class_end != pattern.npos ? class_end + 1 : pattern[at] == '\\' ? at + 1 : at;
  }
  return 1;
}

// Bit N of a state says that the text so far can end just after the pattern's Nth element.
struct Automaton {
  std::array<uint64_t, 256> advances{};  // for each character, the states that it leads into
  uint64_t stays = 0;                    // those that a `*` follows
  uint64_t last = 1;
};

Automaton automaton_of(const std::string& pattern) {
  Automaton automaton;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (take_prefix(rest, "*")) {
      automaton.stays |= automaton.last;
      continue;
    }
    if ((automaton.last <<= 1) == 0) throw EngineCannot("the pattern '" + pattern + "' is too long");
    const Glob element(rest.substr(0, element_length(rest)));
    rest.remove_prefix(element.pattern().size());
    for (int character = 1; character < 256; ++character) {
      if (element.matches(std::string(1, static_cast<char>(character))))
        automaton.advances[character] |= automaton.last;
    }
  }
  return automaton;
}

}  // namespace

void require_text(Program& program, const Text& text, std::string_view wanted, Label otherwise) {
  require_prefix(program, text, wanted.size() == text.size ? std::string(wanted) : std::string(wanted) + '\0',
                 otherwise);
}

// It takes one step for each character, with no going back, which is what the verifier can follow.
void require_match(Program& program, const Text& text, const std::string& pattern, Label otherwise) {
  const Glob glob(pattern);
  if (glob.literal_prefix() == pattern) return require_text(program, text, pattern, otherwise);
  if (std::string(glob.literal_prefix()) + "*" == pattern)
    return require_prefix(program, text, glob.literal_prefix(), otherwise);

  const Automaton automaton = automaton_of(pattern);
  std::string table;
  for (const uint64_t states : automaton.advances) wire::Encoder{table}(states);
  const Label next = program.label();
  const Label end = program.label();
  program.point_into(r4, Map::constants, program.add_constants(table));
  program.move(r1, 1);
  program.move(r2, 0);
  program.place(next);
  program.move(r0, text.start.base);
  program.add(r0, r2);
  program.load(r0, {r0, text.start.offset}, 1);
  program.jump_if(r0, Is::equal, 0, end);
  program.shift_left(r0, 3);
  program.add(r0, r4);
  program.load(r0, {r0});
  program.move(r3, r1);
  program.shift_left(r3, 1);
  program.keep_bits(r3, r0);
  program.keep_bits(r1, automaton.stays);
  program.set_bits(r1, r3);
  program.add(r2, 1);
  program.jump_if(r2, Is::below, text.size, next);
  program.place(end);
  program.keep_bits(r1, automaton.last);
  program.jump_if(r1, Is::equal, 0, otherwise);
}

}  // namespace zond::bpf
