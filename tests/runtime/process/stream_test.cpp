#include <rapidcheck.h>
#include <sys/mman.h>

#include "runtime/process/stream/output_receiver.hpp"
#include "runtime/process/stream/packer.hpp"
#include "tests/runtime/process/harness.hpp"

using namespace troupe::process;
using namespace troupe::process::harness;
namespace fs = std::filesystem;

namespace {

/// Spares a test of the format the receiver's syncs.
class memory_unpacker final : public unpacker {
public:
  std::vector<std::string> contents;

private:
  void make_folder(const std::string& /*name*/, mode_t /*mode*/) override {}
  opened_file begin_file(const std::string& name, mode_t /*mode*/, bool /*is_executable*/) override {
    return {troupe::descriptor(::memfd_create("content", MFD_CLOEXEC)), name};
  }
  void end_file(int fd) override {
    ::lseek(fd, 0, SEEK_SET);
    contents.push_back(troupe::read_all(fd, "content"));
  }
};

struct stream_fixture {
  stream_fixture() { placement.selection.names = {"./"}; }

  std::vector<chunk> pack(const std::vector<std::string>& names) const {
    std::vector<input_file> files;
    files.reserve(names.size());
    for (const auto& name : names) {
      files.push_back({from / name, name_in_stream(name, placement.selection.keep_relative_paths)});
    }
    return pack_files(files);
  }

  static std::vector<chunk> pack_files(const std::vector<input_file>& files) {
    packer source(files);
    std::vector<chunk> chunks;
    while (chunks.empty() || !chunks.back().last) {
      chunks.push_back(source.next());
      BOOST_TEST(chunks.back().bytes.size() <= chunk_bytes);
    }
    return chunks;
  }

  failure receive(const std::vector<chunk>& chunks) const {
    output_receiver receiver(placement);
    failure failed;
    for (const auto& part : chunks) failed = receiver.take(part);
    return failed;
  }

  troupe::testing::scratch_folder from;
  troupe::testing::scratch_folder to;
  output_placement placement{.folder = to.path()};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transfer_stream, stream_fixture)

BOOST_AUTO_TEST_CASE(small_files_and_folders_make_one_chunk) {
  from.write("whole/nested/a", "a");
  from.write("contents/b c\n\xff", "");
  from.write("run", "#!/bin/sh\n");
  fs::create_directory(from / "whole/empty");
  const auto chunks = pack({"whole", "contents/", "run"});
  BOOST_TEST(chunks.size() == 1U);
  BOOST_TEST(receive(chunks).text == "");
  BOOST_TEST(listing(to.path()) == "b c\n\xff run whole whole/empty whole/nested whole/nested/a");
  BOOST_TEST((fs::status(to / "run").permissions() == fs::perms{0755}));
}

BOOST_AUTO_TEST_CASE(content_survives_wherever_chunks_are_cut) {
  BOOST_TEST(rc::check([&] {
    // The first file ends near the end of a chunk.
    std::string first(*rc::gen::inRange(chunk_bytes - 8400, chunk_bytes - 8100), 'x');
    const auto second = *rc::gen::arbitrary<std::string>();
    first.replace(first.size() - second.size(), second.size(), second);
    from.write("first", first);
    from.write("second", second);
    memory_unpacker received;
    for (const auto& part : pack({"first", "second"})) RC_ASSERT(!received.take(part));
    RC_ASSERT((received.contents == std::vector{first, second}));
    for (const char* name : {"first", "second"}) fs::remove(from / name);
  }));
}

BOOST_AUTO_TEST_CASE(links_and_special_files_neither_loop_nor_hang) {
  from.write("d/file", "text");
  fs::create_symlink("file", from / "d/link");
  fs::create_symlink("/dev/zero", from / "d/device");
  ::mkfifo((from / "d/fifo").c_str(), 0600);
  fs::create_symlink("d", from / "alias");
  BOOST_TEST(receive(pack({"alias/"})).text == "");
  BOOST_TEST(listing(to.path()) == "device file link");
  BOOST_TEST((to.read("link") == "text" && !fs::is_symlink(to / "link") && to.read("device").empty()));

  fs::create_symlink(".", from / "d/loop");
  BOOST_TEST(mentions(receive(pack({"d"})).text, "d/loop, a link to a folder"));
  fs::create_symlink("self", from / "self");
  BOOST_TEST(receive(pack({"self"})).number == ELOOP);
}

BOOST_AUTO_TEST_CASE(nothing_shows_before_the_last_chunk) {
  from.write("made/small", "s");
  from.write("big", std::string(3 * chunk_bytes, 'b'));
  to.write("big", "earlier");
  const auto chunks = pack({"made", "big"});
  {
    output_receiver receiver(placement);
    for (const auto& part : std::span(chunks).first(chunks.size() - 1)) BOOST_TEST(!receiver.take(part));
    BOOST_TEST((to.read("big") == "earlier" && !fs::exists(to / "made")));
  }
  BOOST_TEST(listing(to.path()) == "big");
}

BOOST_AUTO_TEST_CASE(damaged_lost_and_repeated_chunks_are_noticed) {
  from.write("big", std::string(3 * chunk_bytes, 'b'));
  const auto chunks = pack({"big"});
  std::array<std::vector<chunk>, 4> spoiled{chunks, chunks, chunks, {{chunks[0].bytes, true}}};
  spoiled[0][1].bytes[1000] ^= 1;
  spoiled[1].erase(spoiled[1].begin() + 1);
  spoiled[2].insert(spoiled[2].begin() + 1, chunks[1]);
  for (const auto& each : spoiled) BOOST_TEST(receive(each).number == EBADMSG);
  BOOST_TEST(listing(to.path()) == "");
}

BOOST_AUTO_TEST_CASE(only_expected_names_are_accepted) {
  const std::string file = from.write("file", "x");
  placement.folder = to.write("iwd/kept", "").parent_path();
  placement.selection = {.names = {"sub/listed"}};
  for (const std::string& name : std::vector<std::string>{"../up",
                                                          "listed/../../up",
                                                          to / "absolute",
                                                          "other",
                                                          "listed2",
                                                          "",
                                                          sandbox_stdout,
                                                          {"listed\0x", 8}}) {
    BOOST_TEST(receive(pack_files({{file, name}})).number == EPERM, name);
  }
  placement.selection = {.new_files = true};
  BOOST_TEST(receive(pack_files({{file, "sub/deep"}})).number == EPERM);
  BOOST_TEST(receive(pack_files({{from.path(), "folder"}})).number == EPERM);
  BOOST_TEST(listing(to.path()) == "iwd iwd/kept");
}

BOOST_AUTO_TEST_CASE(remaps_and_relative_paths_place_files) {
  for (const char* name : {"a/b/c", "a/d", "tree/x", "tree/y", "quiet", "linked"}) from.write(name, name);
  to.write("results/target", "old");
  fs::create_symlink("results/target", to / "linked");
  placement.selection = {.names = {"./a/b/c", "a/d", "tree", "quiet", "linked"}, .keep_relative_paths = true};
  placement.remaps = {{"a/d", to / "results/d"}, {"tree/", to / "results/wood/"}, {"quiet", "/dev/null"}};
  BOOST_TEST(receive(pack(placement.selection.names)).text == "");
  BOOST_TEST(
      listing(to.path()) ==
      "a a/b a/b/c linked results results/d results/target results/wood results/wood/x results/wood/y");
  BOOST_TEST((fs::is_symlink(to / "linked") && to.read("results/target") == "linked"));
  BOOST_TEST(fs::is_character_file("/dev/null"));
}

BOOST_AUTO_TEST_CASE(a_failure_delivers_only_standard_streams) {
  from.write(sandbox_stderr, "why");
  from.write("good", "g");
  placement.remaps = {{sandbox_stderr, to / "err"}};
  const failure missing = receive(pack({sandbox_stderr, "good", "absent.dat"}));
  BOOST_TEST((missing.number == ENOENT && mentions(missing.text, "absent.dat")));
  BOOST_TEST((listing(to.path()) == "err" && to.read("err") == "why"));

  placement.remaps.push_back({"good", to / "no folder/good"});
  BOOST_TEST(mentions(receive(pack({"good"})).text, "in the folder " + (to / "no folder").native()));
  to.write("taken/x", "");
  placement.remaps.back().path = to / "taken";
  BOOST_TEST(receive(pack({"good"})).number == EISDIR);
}

BOOST_AUTO_TEST_CASE(folders_merge_also_when_they_appear_meanwhile) {
  from.write("out/sub/new", std::string(chunk_bytes, 'n'));
  const auto chunks = pack({"out"});
  output_receiver receiver(placement);
  BOOST_TEST(!receiver.take(chunks.at(0)));
  to.write("out/sub/other", "");
  BOOST_TEST(receiver.take(chunks.at(1)).text == "");
  from.write("out/later", "");
  BOOST_TEST(receive(pack({"out"})).text == "");
  BOOST_TEST(listing(to.path()) == "out out/later out/sub out/sub/new out/sub/other");
}

BOOST_AUTO_TEST_SUITE_END()
