#include "symbols/elf/binary.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <zlib.h>

#include <atomic>
#include <tuple>

#include "base/strings.h"
#include "symbols/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf_scope.h"
#include "symbols/elf/go_binary.h"

namespace zond {
namespace {

constexpr std::string_view kDebugFolder = "/usr/lib/debug";

CallFrame frame_from(Dwarf_CFI* table, uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &frame) != 0) frame = nullptr;
  return {frame, std::free};
}

uint64_t next_binary_serial() {
  static std::atomic<uint64_t> made = 0;
  return ++made;
}

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

}  // namespace

bool is_better_name(const ElfSymbol& a, const ElfSymbol& b) {
  const auto rank = [](const ElfSymbol& symbol) {
    return std::tuple(symbol.is_old_version, !symbol.is_exported, symbol.name.starts_with('_'), symbol.name.size(),
                      symbol.name);
  };
  return rank(a) < rank(b);
}

Binary::Binary(FileSource& files, RootedPath path, std::unique_ptr<ElfFile> elf, bool is_kernel)
    : files_(files),
      path_(std::move(path)),
      elf_(std::move(elf)),
      is_kernel_(is_kernel),
      is_go_(is_go_binary(*elf_)),
      serial_(next_binary_serial()) {}

Binary::~Binary() {
  if (exception_frames_.value_or(nullptr) != nullptr) dwarf_cfi_end(*exception_frames_);
}

std::unique_ptr<ElfFile> Binary::open_by_build_id(const std::string& build_id) const {
  if (build_id.size() < 3) return nullptr;
  const auto if_matching = [&](Fd file, const std::string& name) {
    auto elf = ElfFile::try_open(std::move(file), name);
    return elf && elf->build_id() == build_id ? std::move(elf) : nullptr;
  };
  if (auto elf = if_matching(files_.open_debug_copy(build_id, path_.path), name())) return elf;
  const std::string path =
      fmt::format("{}/.build-id/{}/{}.debug", kDebugFolder, build_id.substr(0, 2), build_id.substr(2));
  if (!path_.root.empty()) {
    if (auto elf = if_matching(files_.open(resolve_links(files_, {path_.root, path}).full()), path)) return elf;
  }
  return if_matching(files_.open(path), path);
}

std::unique_ptr<ElfFile> Binary::open_by_debug_link() const {
  const auto link = elf_->section(".gnu_debuglink");
  if (!link || link->bytes.size() < 8) return nullptr;
  const std::string_view file = link->bytes.substr(0, link->bytes.find('\0'));
  const auto checksum = load<uint32_t>(link->bytes.data() + link->bytes.size() - 4);
  const std::string build_id = elf_->build_id();
  const std::string beside = directory_of(path_.path);
  for (const std::string& folder : {beside, beside + "/.debug", std::string(kDebugFolder) + beside}) {
    const std::string path = fmt::format("{}/{}", folder, file);
    auto elf = ElfFile::try_open(files_.open(path_.root + path), path);
    if (!elf || path == path_.path) continue;
    // A debug file of another build would put probes in the middle of instructions.
    const auto* bytes = reinterpret_cast<const Bytef*>(elf->image().data());
    if (build_id.empty() ? crc32_z(0, bytes, elf->image().size()) == checksum : elf->build_id() == build_id) return elf;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> Binary::fetch_by_build_id(const std::string& build_id) const {
  auto elf = ElfFile::try_open(fetch_debug_file(build_id), name());
  return elf && elf->build_id() == build_id ? std::move(elf) : nullptr;
}

const ElfFile* Binary::debug_file() const {
  if (!debug_file_) {
    debug_file_ = elf_->has_dwarf() ? nullptr : open_by_build_id(elf_->build_id());
    if (!*debug_file_ && !elf_->has_dwarf()) debug_file_ = open_by_debug_link();
    if (!*debug_file_ && !elf_->has_dwarf()) debug_file_ = fetch_by_build_id(elf_->build_id());
  }
  return debug_file_->get();
}

std::unique_ptr<ElfFile> Binary::open_shared_debug_file(const ElfFile& with_dwarf) const {
  const auto link = with_dwarf.section(".gnu_debugaltlink");
  if (!link) return nullptr;
  std::string_view rest = link->bytes;
  std::string path(take_until(rest, '\0'));
  if (auto elf = open_by_build_id(to_hex(rest))) return elf;
  if (!path.starts_with('/'))
    path = directory_of(&with_dwarf == elf_.get() ? path_.path : with_dwarf.name()) + "/" + path;
  auto elf = ElfFile::try_open(files_.open(path_.root + path), path);
  return elf && elf->build_id() == to_hex(rest) ? std::move(elf) : fetch_by_build_id(to_hex(rest));
}

const DebugInfo* Binary::debug_info() const {
  if (!debug_info_) {
    debug_info_ = nullptr;
    const ElfFile& source = debug_file() != nullptr ? *debug_file() : *elf_;
    if (source.has_dwarf()) {
      shared_debug_file_ = open_shared_debug_file(source);
      debug_info_ = std::make_unique<DebugInfo>(source, shared_debug_file_.get());
    }
  }
  return debug_info_->get();
}

const DebugInfo& Binary::require_debug_info(std::string_view purpose) const {
  if (const DebugInfo* debug = debug_info()) return *debug;
  throw Error(fmt::format("{} has no debug information, which {} needs", name(), purpose),
              fmt::format("build it with -g or install its debug package; without, the arguments on {} are {}",
                          architecture().name, architecture().register_form()));
}

const std::vector<ElfSymbol>& Binary::symbols() const {
  if (symbols_) return *symbols_;
  std::vector<ElfSymbol> all =
      elf_->is_relocatable() ? require_debug_info("a module").laid_out_symbols() : elf_->symbols();
  if (!elf_->section(".symtab")) {
    const std::vector<ElfSymbol> more = debug_file() != nullptr ? debug_file()->symbols()
                                        : is_go_                ? go_functions(*elf_)
                                                                : std::vector<ElfSymbol>();
    all.insert(all.end(), more.begin(), more.end());
  }
  std::sort(all.begin(), all.end(), [](const ElfSymbol& a, const ElfSymbol& b) {
    return a.address != b.address ? a.address < b.address : is_better_name(a, b);
  });
  return symbols_.emplace(std::move(all));
}

const ElfSymbol* Binary::symbol_at(uint64_t address, bool is_function) const {
  const std::vector<ElfSymbol>& all = symbols();
  auto at =
      std::partition_point(all.begin(), all.end(), [&](const ElfSymbol& symbol) { return symbol.address <= address; });
  const ElfSymbol* found = nullptr;
  for (const uint64_t start = at != all.begin() ? at[-1].address : 0; at != all.begin() && (--at)->address == start;) {
    if (at->is_function == is_function && address - start < std::max<uint64_t>(at->size, 1)) found = &*at;
  }
  return found;
}

const ElfSymbol* Binary::function_at(uint64_t address) const { return symbol_at(address, true); }

const ElfSymbol* Binary::exported_function(std::string_view name) const {
  if (!exports_) {
    exports_.emplace();
    for (const ElfSymbol& symbol : symbols()) {
      if (symbol.is_function && symbol.is_exported && !symbol.is_old_version) exports_->emplace(symbol.name, &symbol);
    }
  }
  const auto found = exports_->find(name);
  return found != exports_->end() ? found->second : nullptr;
}

std::optional<CodeRange> Binary::code_range_at(uint64_t address) const {
  if (const auto range = elf_->unwound_range_at(address)) return range;
  const ElfSymbol* function = function_at(address);
  if (function == nullptr || function->size == 0) return std::nullopt;
  return CodeRange{function->address, function->address + function->size};
}

const Import* Binary::import_at(uint64_t slot) const {
  if (slot == 0) return nullptr;
  if (!imports_) imports_ = imports_of(*elf_);
  const auto found = imports_->find(slot);
  return found != imports_->end() ? &found->second : nullptr;
}

std::vector<Instruction> Binary::instructions_of(const ElfSymbol& function) const {
  const auto range = function.size == 0 ? elf_->unwound_range_at(function.address) : std::nullopt;
  return instructions_in({function.address, range ? range->end : function.address + function.size});
}

std::vector<Instruction> Binary::instructions_in(const CodeRange& range) const {
  return decode_instructions(architecture(), elf_->code_at(range.start).substr(0, range.end - range.start),
                             range.start);
}

CallFrame Binary::call_frame_at(uint64_t address) const {
  if (!exception_frames_) exception_frames_ = elf_->is_relocatable() ? nullptr : dwarf_getcfi_elf(elf_->handle());
  if (CallFrame frame = frame_from(*exception_frames_, address)) return frame;
  const bool has_debug_frames = (debug_file() != nullptr ? *debug_file() : *elf_).section(".debug_frame") || is_go_;
  const DebugInfo* debug = has_debug_frames ? debug_info() : nullptr;
  return frame_from(debug != nullptr ? dwarf_getcfi(debug->handle()) : nullptr, address);
}

const FrameRules* Binary::frame_rules_at(uint64_t address) const {
  constexpr size_t kMostKept = 16384;
  auto known = frame_rules_.find(address);
  if (known == frame_rules_.end()) {
    if (frame_rules_.size() == kMostKept) frame_rules_.clear();
    const CallFrame frame = call_frame_at(address);
    known = frame_rules_.emplace(address, frame ? std::optional(FrameRules(frame.get(), architecture())) : std::nullopt)
                .first;
  }
  const std::optional<FrameRules>& rules = known->second;
  return rules ? &*rules : nullptr;
}

bool Binary::starts_function(uint64_t address) const {
  const CallFrame frame = call_frame_at(address);
  Dwarf_Addr start = 0;
  return frame && dwarf_frame_info(frame.get(), &start, nullptr, nullptr) >= 0 && start == address &&
         frame_address_at(address).offset == architecture().return_address_size();
}

Location Binary::frame_address_at(uint64_t address) const {
  const CallFrame frame = call_frame_at(address);
  Dwarf_Op* rule = nullptr;
  size_t count = 0;
  if (frame && dwarf_frame_cfa(frame.get(), &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx) {
    const Operand operand = architecture().fetch_register(rule->number);
    if (!operand.empty()) return Location::computed(operand, static_cast<int64_t>(rule->number2));
  }
  return Location::unknown("the binary does not say where the function's frame is");
}

Location Binary::locate_static(uint64_t address, uint64_t probe_address) const {
  if (is_kernel_) {
    const ElfSymbol* symbol = symbol_at(address, false);
    if (symbol == nullptr) return Location::unknown("it has no symbol");
    return {Location::Kind::fixed,
            {Operand::Base::symbol, std::string(symbol->name)},
            static_cast<int64_t>(address - symbol->address)};
  }
  // The kernel adds this to the address at which the probe's own segment would put the start of the file.
  const uint64_t file_start = probe_address - elf_->file_offset_of(probe_address).value_or(0);
  return {Location::Kind::fixed, {Operand::Base::file}, static_cast<int64_t>(address - file_start)};
}

SourceScope Binary::scope_at(const CodePlace& place, bool is_entry) const {
  const DebugInfo& debug = require_debug_info("a named value");
  SourceScope scope =
      dwarf_scope(debug, place,
                  {.architecture = &architecture(),
                   .frame_address = frame_address_at(place.address),
                   .is_function_entry = is_entry && !is_go_,
                   .locate_static = [&](uint64_t address) { return locate_static(address, place.address); }});
  scope.is_kernel = is_kernel_;
  // The compiler is free to pass a clone's arguments as it likes, and so are Go and Rust.
  const ElfSymbol* function = function_at(place.address);
  if (!is_entry || is_go_ || function == nullptr || contains(function->name, ".") || is_rust_symbol(function->name))
    return scope;
  const std::vector<Variable> passed = parameters_at_entry(debug.prototype_of(place), architecture());
  const bool is_plain = keeps_parameters_in_frame(debug, place);
  for (size_t i = 0; i < passed.size(); ++i) {
    Location& location = scope.parameters[i].location;
    const bool is_stored_later = location.why_unknown == kNoFrameYet;
    if (!location.is_known() && (is_stored_later || is_plain || function->is_exported)) location = passed[i].location;
  }
  return scope;
}

}  // namespace zond
