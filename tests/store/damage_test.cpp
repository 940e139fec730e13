#include <fcntl.h>
#include <leveldb/db.h>
#include <sys/file.h>

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "tests/scratch_folder.hpp"
#include "tests/store/helpers.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(damage)

/// A closed store with two tables and a log of several blocks. Opening it once more makes a third table; a
/// fourth would start a compaction.
struct original_spool {
  original_spool() {
    for (int session = 0; session < 2; ++session) {
      const auto subject = store::open_database(folder.path());
      for (int i = 0; i < 100; ++i) {
        const auto key = fmt::format("{}/{:03}", session, i);
        BOOST_REQUIRE(put_and_wait(*subject, key, written[key] = key + std::string(1000, 'x')).empty());
      }
    }
  }

  scratch_folder folder;
  rows written;
};

/// A copy of it, in a path that a shell must quote.
struct used_spool {
  used_spool() {
    static const original_spool original;
    fs::copy(original.folder.path(), spool, fs::copy_options::recursive);
    written = original.written;
  }

  /// The newest file with `part` in its name.
  fs::path file(std::string_view part) const {
    fs::path newest;
    for (const auto& entry : fs::directory_iterator(spool / "store")) {
      if (entry.path().filename().native().find(part) != std::string::npos)
        newest = std::max(newest, entry.path());
    }
    BOOST_REQUIRE(!newest.empty());
    return newest;
  }

  rows files() const {
    rows contents;
    for (const auto& entry : fs::recursive_directory_iterator(spool)) {
      contents[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
    }
    return contents;
  }

  /// The text of the refusal, which must leave every file as it was.
  std::string refusal() const {
    const rows before = files();
    try {
      store::open_database(spool);
    } catch (const input_error& error) {
      BOOST_TEST((files() == before));
      return error.what();
    }
    BOOST_FAIL("the store opened");
    return {};
  }

  void expect_refusal_naming(const std::string& part) const {
    const std::string text = refusal();
    BOOST_TEST(text.find(part) != std::string::npos, text << "\n does not name " << part);
  }

  /// Runs the command of the refusal that starts with `program`.
  void follow_advice(const std::string& program) const {
    const std::string text = refusal();
    const auto start = text.find("\n  " + program);
    BOOST_REQUIRE(start != std::string::npos);
    BOOST_REQUIRE(std::system(text.substr(start, text.find('\n', start + 1) - start).c_str()) == 0);
  }

  rows reopened() const { return all_rows(*store::open_database(spool)); }

  scratch_folder folder;
  fs::path spool = folder / "ada's spool";
  rows written;
};

void rewrite(const fs::path& path, const std::function<void(std::string&)>& change) {
  std::string bytes = read_file(path);
  change(bytes);
  std::ofstream(path, std::ios::binary) << bytes;
}

void cut_in_half(const fs::path& path) {
  fs::resize_file(path, fs::file_size(path) / 2);
}

void flip_a_bit(const fs::path& path) {
  rewrite(path, [](std::string& bytes) { bytes[bytes.size() / 2] ^= 1; });
}

void delete_file(const fs::path& path) {
  fs::remove(path);
}

void empty_file(const fs::path& path) {
  fs::resize_file(path, 0);
}

BOOST_AUTO_TEST_CASE(every_harm_to_every_file_is_refused_by_name) {
  for (const char* part : {".log", ".ldb", "MANIFEST", "CURRENT"}) {
    for (const auto harm : {cut_in_half, flip_a_bit, delete_file, empty_file}) {
      const used_spool used;
      const fs::path victim = used.file(part);
      harm(victim);
      used.expect_refusal_naming(victim.extension() == ".log" && harm == delete_file ? "store/*.log"
                                                                                     : victim.string());
      used.follow_advice("mv");
      BOOST_TEST(used.reopened().empty());
    }
  }
}

BOOST_AUTO_TEST_CASE(no_flipped_bit_in_a_table_changes_what_is_read) {
  // The index and the footer are at the end.
  for (std::size_t back = 1; back < 700; back += 13) {
    const used_spool used;
    const fs::path table = used.file(".ldb");
    rewrite(table, [&](std::string& bytes) { bytes[bytes.size() - back] ^= 4; });
    try {
      BOOST_TEST((used.reopened() == used.written));
    } catch (const input_error& error) {
      BOOST_TEST(std::string(error.what()).find(table) != std::string::npos, error.what());
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_missing_database_is_refused, used_spool) {
  fs::remove_all(spool / "store");
  expect_refusal_naming((spool / "store is missing").string());
}

BOOST_FIXTURE_TEST_CASE(a_lost_tail_can_be_accepted, used_spool) {
  cut_in_half(file(".log"));
  expect_refusal_naming("but 201 was acknowledged");
  follow_advice("echo");
  const rows left = reopened();
  BOOST_TEST((left.size() > 140 && left.size() < 160));
  BOOST_TEST(std::equal(left.begin(), left.end(), written.begin()));
}

BOOST_FIXTURE_TEST_CASE(a_hole_is_refused_whatever_was_acknowledged, used_spool) {
  rewrite(file(".log"), [](std::string& bytes) { std::fill_n(bytes.begin() + 32768, 4096, '\0'); });
  std::ofstream(spool / "store.acknowledged") << "0\n";
  expect_refusal_naming("commits before the last one are gone");
}

BOOST_AUTO_TEST_CASE(a_lost_acknowledged_number_is_refused_until_it_is_waived) {
  for (const auto harm : {cut_in_half, delete_file, empty_file}) {
    const used_spool used;
    harm(used.spool / "store.acknowledged");
    used.expect_refusal_naming("store.acknowledged");
    used.follow_advice("echo");
    BOOST_TEST((used.reopened() == used.written));
  }
}

BOOST_AUTO_TEST_CASE(a_torn_write_that_nobody_was_told_of_is_dropped) {
  using tear = void (*)(std::string&);
  for (const tear power_cut : std::initializer_list<tear>{
           [](std::string& log) { log.resize(log.size() - 500); },
           [](std::string& log) { log.replace(log.size() - 500, 500, 100'000, '\0'); },
           [](std::string& log) { log.replace(log.size() - 900, 300, 300, '\0'); }}) {
    used_spool used;
    rewrite(used.file(".log"), power_cut);
    std::ofstream(used.spool / "store.acknowledged") << "200\n";
    used.written.erase("1/099");
    BOOST_TEST((used.reopened() == used.written));
    BOOST_TEST((used.reopened() == used.written));
  }
}

BOOST_AUTO_TEST_CASE(a_creation_that_crashed_is_done_again) {
  const scratch_folder spool;
  spool.write("store.acknowledged", "0000000000000000000\n");
  spool.write("store.new/MANIFEST-000001", "half");
  BOOST_TEST(put_and_wait(*store::open_database(spool.path()), "a", "1").empty());
  BOOST_TEST(all_rows(*store::open_database(spool.path())).size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(damage_to_an_open_store_fails_the_read, used_spool) {
  const auto subject = store::open_database(spool);
  const fs::path table = file(".ldb");
  flip_a_bit(table);
  BOOST_CHECK_EXCEPTION(all_rows(*subject), input_error, [&](const input_error& error) {
    return std::string(error.what()).find(table) != std::string::npos;
  });
}

BOOST_FIXTURE_TEST_CASE(a_newer_format_is_refused, used_spool) {
  leveldb::DB* raw = nullptr;
  BOOST_REQUIRE(leveldb::DB::Open({}, spool / "store", &raw).ok());
  BOOST_REQUIRE(std::unique_ptr<leveldb::DB>(raw)->Put({}, "!format", "3").ok());
  expect_refusal_naming("has format 3");
}

BOOST_FIXTURE_TEST_CASE(a_spool_in_use_is_refused, used_spool) {
  const auto first = store::open_database(spool);
  expect_refusal_naming("in use");
}

BOOST_FIXTURE_TEST_CASE(a_start_waits_for_a_check, used_spool) {
  descriptor check = open_file(spool, O_RDONLY | O_DIRECTORY);
  BOOST_REQUIRE(::flock(check.get(), LOCK_SH) == 0);
  auto start = std::async(std::launch::async, [&] { return store::open_database(spool); });
  BOOST_TEST((start.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout));
  check.reset();
  BOOST_TEST(!all_rows(*start.get()).empty());
}

BOOST_AUTO_TEST_CASE(a_spool_of_htcondor_is_refused) {
  for (const char* name : {"job_queue.log", "spool_version"}) {
    const scratch_folder spool;
    spool.write(name, "");
    BOOST_CHECK_THROW(store::open_database(spool.path()), input_error);
    BOOST_TEST(std::distance(fs::directory_iterator(spool.path()), {}) == 1);
  }
}

BOOST_AUTO_TEST_SUITE_END()
