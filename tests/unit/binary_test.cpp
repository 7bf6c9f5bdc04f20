#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "symbols/code/call_sites.h"
#include "symbols/code/function_exits.h"
#include "symbols/code/unwinder.h"
#include "symbols/code/unwinding_sites.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/elf/function_search.h"
#include "symbols/elf/usdt.h"
#include "symbols/values/value_resolver.h"
#include "unit/support/test_programs.h"

namespace zond {
namespace {

class UserBinary : public testing::Test {
 protected:
  const Binary& named(const std::string& name) { return *finder_.require(name).front().binary; }
  const Binary& program(std::string_view name) { return named(test_program(name)); }

  static std::string names(const Binary& binary, std::string_view pattern) {
    std::vector<std::string> all;
    for (const FoundFunction& function : find_functions(binary, pattern)) all.push_back(function.signature);
    return join(all, "; ");
  }

  static ElfSymbol body(const Binary& binary, std::string_view name) {
    return find_functions(binary, name).at(0).bodies.at(0);
  }

  Exits exits(std::string_view name, std::string_view function) {
    const FoundBinary& found = finder_.require(test_program(name)).front();
    const ElfSymbol symbol = body(*found.binary, function);
    return find_exits(finder_, found, symbol, {symbol.address}, "");
  }

  static std::string at_entry(const Binary& binary, std::string_view function, std::string_view expression) {
    const auto place = binary.debug_info()->function_at(entry_address_of(binary, body(binary, function)));
    const Fetch fetch = resolve_value(binary.scope_at(place.value(), true), expression, "");
    return fetch.operand.empty() ? "?" : fetch.operand.text() + ":" + fetch.type;
  }

  static std::string complaint(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      return error.what() + ("\n" + error.hint());
    }
    return "none";
  }

  std::unique_ptr<Binary> from_bytes(std::string_view bytes) {
    Fd file(::memfd_create("elf", 0));
    EXPECT_EQ(try_write_all(file.get(), bytes), 0);
    return std::make_unique<Binary>(files_, RootedPath{"", "/app"}, std::make_unique<ElfFile>(std::move(file), "app"));
  }

  LocalFiles files_;
  const Architecture& x86_ = *Architecture::of_uname("x86_64");
  BinaryFinder finder_{files_, x86_, {}};
};

#define EXPECT_HAS(text, part) EXPECT_PRED2(contains, text, part)

TEST_F(UserBinary, IsFoundByPathInPathAndAsALibrary) {
  EXPECT_EQ(base_name(named("libc").name()), "libc.so.6");
  EXPECT_EQ(base_name(named("env").name()), "env");
  EXPECT_HAS(complaint([&] { named("no-such-program"); }), "no program 'no-such-program' in PATH");
  EXPECT_HAS(complaint([&] { named(source_path("scripts/lint")); }), "is a script");
  EXPECT_HAS(complaint([&] { named("/dev/null"); }), "no program or library at /dev/null");
  EXPECT_TRUE(is_library_named("libc-2.28.so", "libc"));
  EXPECT_TRUE(is_library_named("libpython3.11.so.1.0", "libpython3"));
  EXPECT_FALSE(is_library_named("libcrypt.so.1", "libc"));
  EXPECT_FALSE(is_library_named("libc-client.so.2007", "libc"));
}

TEST_F(UserBinary, IsFoundInTheMapsOfAProcess) {
  BinaryFinder finder(files_, x86_, {::getpid()});
  EXPECT_TRUE(finder.require("unit_tests").front().probe_path.starts_with("/proc/" + std::to_string(::getpid())));
}

TEST(RootedPath, AnAbsoluteLinkStaysInTheRoot) {
  struct Links : LocalFiles {
    std::optional<std::string> read_link(const std::string& path) override {
      if (path == "/root/bin") return "usr/bin";
      if (path == "/root/usr/bin/app") return "/opt/../../srv/app";
      return path == "/root/loop" ? std::optional<std::string>("/loop") : std::nullopt;
    }
  } files;
  EXPECT_EQ(resolve_links(files, {"/root", "/bin/./app"}).full(), "/root/srv/app");
  EXPECT_EQ(resolve_links(files, {"/root", "/loop"}).full(), "/root/loop");
}

TEST_F(UserBinary, FindsCppAndRustNamesMangledOrNot) {
  const Binary& server = program("server-O2");
  EXPECT_EQ(names(server, "net::Connection::send"),
            "net::Connection::send(char const*, int const&); net::Connection::send(int)");
  EXPECT_EQ(body(server, "net::Connection::send(int)").name, "_ZN3net10Connection4sendEi");
  EXPECT_EQ(names(server, "net::Connection::send(char const *, int const &)"), "net::Connection::send");
  EXPECT_EQ(names(server, "_ZN3net10Connection4sendEi"), "net::Connection::send");
  EXPECT_EQ(find_functions(server, "*::twice_the_value_that_it_is_given").size(), 2);
  EXPECT_EQ(names(server, "hidden"), "hidden");
  EXPECT_EQ(names(server, "demo::*"), "demo::lexer::next; demo::parser::parse");
  EXPECT_EQ(find_functions(server, "net::Connection::touch").at(0).inlined.size(), 1);
  EXPECT_EQ(find_functions(server, "net::Connection::check").at(0).bodies.size(), 1) << "not its cold part";
  EXPECT_HAS(no_such_function(server, "net::Connection::sent").hint(), "did you mean net::Connection::send");
  EXPECT_HAS(no_such_function(server, "net::Connection::send(long)").hint(), "net::Connection::send(int)");
}

TEST_F(UserBinary, PrefersTheCurrentVersionAndFindsAliasesOnce) {
  const Binary& libc = named("libc");
  ASSERT_EQ(find_functions(libc, "realpath").at(0).bodies.size(), 1);
  EXPECT_EQ(body(libc, "realpath").version, "GLIBC_2.3");
  EXPECT_NE(body(libc, "realpath@GLIBC_2.2.5").address, body(libc, "realpath").address);
  EXPECT_EQ(body(libc, "open").address, body(libc, "open64").address);
  const uint64_t open = body(libc, "open").address;
  EXPECT_EQ(libc.function_at(open + 1)->name, "open");
}

TEST_F(UserBinary, AnIfuncLeadsToItsImplementations) {
  const Binary& libc = named("libc");
  const FoundFunction strlen = find_functions(libc, "strlen").at(0);
  EXPECT_TRUE(strlen.is_ifunc);
  EXPECT_GE(strlen.bodies.size(), 3);
  for (const ElfSymbol& implementation : strlen.bodies) {
    EXPECT_FALSE(implementation.is_ifunc);
    EXPECT_HAS(implementation.name, "strlen");
    EXPECT_TRUE(libc.starts_function(implementation.address));
  }
}

TEST_F(UserBinary, ArgumentsAreWhereTheCallerPutThem) {
  for (const char* name : {"sample-O0", "sample-O2", "sample-split"}) {
    const Binary& sample = program(name);
    EXPECT_EQ(at_entry(sample, "area", "factor"), "%si:s32") << name;
    EXPECT_EQ(at_entry(sample, "area", "shape->corners[1].y"), "+24(%di):s32") << name;
    EXPECT_EQ(at_entry(sample, "area", "shape->next->name"), "+0(+0(+48(%di))):string") << name;
    EXPECT_EQ(at_entry(sample, "many", "eighth"), "+16(%sp):s32") << name;
    EXPECT_EQ(at_entry(sample, "by_value", "last"), "%si:s32") << name;
    EXPECT_EQ(at_entry(sample, "by_value", "ratio"), "?") << name;
  }
  EXPECT_EQ(at_entry(program("server-O0"), "net::Connection::send(int)", "port"), "+0(%di):s32");
  EXPECT_EQ(at_entry(program("gopher"), "main.greet", "milliseconds"), "%cx:s64");
  EXPECT_HAS(complaint([&] { program("sample-bare").require_debug_info("x"); }), "arg1=%di arg2=%si");
}

TEST_F(UserBinary, FindsLinesAndInlinedCopies) {
  for (const char* name : {"sample-O0", "sample-O2"}) {
    const Binary& sample = program(name);
    const DebugInfo& debug = *sample.debug_info();
    EXPECT_EQ(find_functions(sample, "add").at(0).inlined.size(), 2) << name;
    EXPECT_EQ(debug.places_of_line("sample.c", sample_line("ADD_LINE")).size(), 2) << name;
    const CodePlace place = debug.places_of_line("programs/sample.c", sample_line("AREA_LINE")).at(0);
    EXPECT_NE(resolve_value(sample.scope_at(place, false), "width", "").operand.text(), "") << name;
    EXPECT_HAS(complaint([&] { debug.places_of_line("sample.c", 1); }), "the nearest with code");
    EXPECT_HAS(complaint([&] { debug.places_of_line("ample.c", 1); }), "did you mean sample.c?");
  }
}

TEST_F(UserBinary, ExitsAreFoundThroughTailCalls) {
  const Binary& server = program("server-O2");
  const Exits receive = exits("server-O2", "net::Connection::receive");
  ASSERT_EQ(receive.sites.size(), 1);
  EXPECT_TRUE(receive.sites[0].is_shared);
  EXPECT_EQ(server.function_at(receive.sites[0].address)->address, body(server, "net::Connection::check").address);

  const Exits library = exits("fragile/tails", "in_library");
  ASSERT_EQ(library.sites.size(), 1);
  EXPECT_EQ(base_name(library.sites[0].file.binary->name()), "libcallback.so");
  EXPECT_EQ(library.imports, std::set<std::string>{"visit in libcallback.so"});
  EXPECT_TRUE(exits("fragile/tails", "length").can_all_be_seen());
  EXPECT_GT(exits("fragile/tails", "length").sites.size(), 10) << "those of each implementation of strlen";
  EXPECT_FALSE(exits("fragile/tails", "by_pointer").can_all_be_seen());
  EXPECT_TRUE(exits("fragile/tails", "choose").can_all_be_seen());
  EXPECT_TRUE(exits("fragile/tails", "is_even").jumps_to_itself);
  EXPECT_FALSE(exits("fragile/tails", "near").jumps_to_itself);
}

TEST_F(UserBinary, TheJumpTablesOfHandWrittenCodeAreNoTailCalls) {
  const FoundBinary& libc = finder_.require("libc").front();
  for (const char* name : {"strcpy", "strncpy", "strcasecmp", "memmove"}) {
    const std::vector<FoundFunction> functions = find_functions(*libc.binary, name);
    for (const ElfSymbol& body : functions.at(0).bodies)
      EXPECT_TRUE(find_exits(finder_, libc, body, {body.address}, "").can_all_be_seen()) << body.name;
  }
}

TEST_F(UserBinary, DataAmongInstructionsIsNoExit) {
  const Exits constant = exits("fragile/tails", "constant");
  ASSERT_EQ(constant.sites.size(), 1);
  EXPECT_EQ(constant.sites[0].address, body(program("fragile/tails"), "constant").address + 7);
}

TEST_F(UserBinary, GoHasItsEntryAfterTheStackCheck) {
  for (const char* name : {"gopher", "gopher-bare"}) {
    const Binary& go = program(name);
    EXPECT_EQ(exits(name, "main.descend").sites.size(), 2) << name;
    EXPECT_GT(entry_address_of(go, body(go, "main.descend")), body(go, "main.descend").address) << name;
    EXPECT_TRUE(exits(name, "main.finish").sites.empty()) << name;
  }
}

TEST_F(UserBinary, NoProbeStaysOnALongNopOfALeaf) {
  const Binary& padding = program("fragile/padding");
  const std::vector<Instruction> code = padding.instructions_of(body(padding, "sum"));
  const auto nop = std::find_if(code.rbegin(), code.rend(), [](auto& one) { return one.is_nop && one.length == 5; });
  ASSERT_NE(nop, code.rend());
  EXPECT_EQ(probe_address_at(padding, nop->address), nop->end());
}

TEST_F(UserBinary, ShowsWhereExceptionsAndLongjmpLand) {
  EXPECT_GE(unwinding_sites_of(named("libc")).longjmp_landings.size(), 2) << "with and without the check";
  EXPECT_EQ(unwinding_sites_of(named("libgcc_s")).beginnings.size(), 4);
  EXPECT_GE(unwinding_sites_of(named("libgcc_s")).exception_landings.size(), 4);
}

TEST_F(UserBinary, NoProbeGoesWhereItWouldDoHarm) {
  const Binary& sample = program("sample-O0");
  const uint64_t vector = body(sample, "vector_first").address;
  EXPECT_EQ(probe_address_at(sample, vector), vector + 6);
  EXPECT_HAS(complaint([&] { probe_address_at(sample, body(sample, "area").address + 2); }),
             "instructions start at +0x1 and +0x4");
}

TEST(MachineCode, OfArm64) {
  // adrp x0, +0x1000; add x0, x0, #0x20; cbz x1, +8; b -12; ret
  const uint32_t words[] = {0xb0000000, 0x91008000, 0xb4000041, 0x17fffffd, 0xd65f03c0};
  const auto code = decode_instructions(*Architecture::of_uname("aarch64"),
                                        {reinterpret_cast<const char*>(words), sizeof words}, 0x4010);
  ASSERT_EQ(code.size(), 5);
  EXPECT_EQ(code[1].reference, 0x5020);
  EXPECT_EQ(code[2].target, 0x4020);
  EXPECT_EQ(code[3].target, 0x4010);
  EXPECT_EQ(code[3].flow, Instruction::Flow::jump);
  EXPECT_EQ(code[4].flow, Instruction::Flow::leave);
}

TEST(MachineCode, OfArmTakesNoConstantForAReturn) {
  using enum Instruction::Flow;
  // ldr r0, [pc, #12]; bxeq lr; bne +8; pop {r4, pc}; bl -16; a constant like bx lr; another, which nothing reaches
  const uint32_t words[] = {0xe59f000c, 0x012fff1e, 0x1a000000, 0xe8bd8010, 0xebfffffa, 0xe12fff1e, 0xe12fff1e};
  const auto code = decode_instructions(*Architecture::of_uname("armv7l"),
                                        {reinterpret_cast<const char*>(words), sizeof words}, 0x400);
  std::vector<Instruction::Flow> flows(code.size());
  std::transform(code.begin(), code.end(), flows.begin(), [](const Instruction& one) { return one.flow; });
  EXPECT_THAT(flows, testing::ElementsAre(onward, leave, branch, leave, call, trap, trap));
  EXPECT_EQ(code.at(4).target, 0x400);
}

TEST_F(UserBinary, ListsEveryUsdtSite) {
  const std::vector<UsdtSite> sites = usdt_sites(program("sample-bare").elf());
  ASSERT_EQ(sites.size(), 3);
  EXPECT_EQ(std::count_if(sites.begin(), sites.end(), [](const UsdtSite& site) { return site.name == "tick"; }), 2);
  for (const UsdtSite& site : sites) EXPECT_TRUE(program("sample-bare").elf().file_offset_of(site.semaphore));
}

TEST_F(UserBinary, ADamagedFileGetsAnErrorAndNeverACrash) {
  const std::string whole = read_file(test_program("sample-O2"));
  EXPECT_HAS(complaint([&] { from_bytes(whole.substr(0, whole.size() / 2)); }), "app is a damaged ELF file");
  EXPECT_HAS(complaint([&] { from_bytes(whole.substr(0, 20)); }), "app is a damaged ELF file");
  EXPECT_HAS(complaint([&] { from_bytes("just some text, and long enough for a header if it were one of those"); }),
             "not an ELF");

  std::mt19937 random(1);
  int survivors = 0;
  for (int round = 0; round < 200; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 20; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    survivors += "none" == complaint([&] {
                   const auto binary = from_bytes(bytes);
                   usdt_sites(binary->elf());
                   for (const FoundFunction& function : find_functions(*binary, "*a*")) {
                     for (const ElfSymbol& symbol : function.bodies) {
                       describe_frame({.code = {binary.get(), symbol.address, "app"}});
                       const auto place = binary->require_debug_info("x").function_at(symbol.address);
                       const SourceScope scope = place ? binary->scope_at(*place, true) : SourceScope();
                       for (const Variable& parameter : scope.parameters) resolve_parameter(scope, parameter);
                     }
                   }
                 });
  }
  EXPECT_GT(survivors, 20) << "so that the deeper readers have seen damage too";
}

}  // namespace
}  // namespace zond
