#include "runtime/eventlog/reader.hpp"

#include <boost/test/unit_test.hpp>
#include <thread>

#include "runtime/eventlog/follower.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::eventlog;

BOOST_AUTO_TEST_SUITE(reading)

std::vector<record> records_of(std::string_view log, std::size_t piece = std::string_view::npos) {
  reader events("job.log");
  std::vector<record> found;
  for (; !log.empty(); log.remove_prefix(std::min(piece, log.size()))) {
    events.feed(log.substr(0, piece));
    while (auto next = events.next()) found.push_back(*next);
  }
  return found;
}

std::string logged(int cluster, const event& what) {
  std::string log;
  append_event(log, {cluster, 0}, 1769860830, what);
  return log;
}

BOOST_AUTO_TEST_CASE(pieces_of_any_size) {
  const std::string first = logged(1, held{"why", 1, 0});
  const std::string log = first + logged(2, terminated{{true, 9}, "", {}, {}, {}});
  for (std::size_t piece = 1; piece <= log.size(); ++piece) {
    const auto found = records_of(log, piece);
    BOOST_REQUIRE(found.size() == 2U);
    BOOST_TEST(found[0].when == 1769860830);
    BOOST_TEST(found[0].end_offset == first.size());
    BOOST_TEST(reason_of(found[0]) == "why");
    BOOST_TEST((exit_status_of(found[1])->by_signal && exit_status_of(found[1])->number == 9));
  }
}

BOOST_AUTO_TEST_CASE(a_torn_event_waits_and_is_skipped_when_another_follows) {
  const std::string torn = logged(1, terminated{});
  for (std::size_t size = 0; size < torn.size(); ++size) {
    BOOST_TEST(records_of(torn.substr(0, size)).empty());
    const auto found = records_of(torn.substr(0, size) + logged(2, submitted{"<h>", "", ""}));
    BOOST_REQUIRE(found.size() == 1U);
    BOOST_TEST(found[0].job.cluster == 2);
    BOOST_TEST(host_of(found[0]) == "<h>");
  }
}

BOOST_AUTO_TEST_CASE(htcondors_other_forms) {
  const auto found = records_of(
      "\xEF\xBB\xBF"
      "035 (009.-01.000) 2026-01-31 12:00:00.250Z Cluster submitted from host: <h>\r\n...\r\n\r\n"
      "040 (009.000.000) 03/04 05:06:07 Started transferring input files\n\tTransferring to host: "
      "<h>\n...\n");
  BOOST_REQUIRE(found.size() == 2U);
  BOOST_TEST(found[0].job.proc == -1);
  BOOST_TEST(found[0].when == 1769860800);
  BOOST_TEST(found[0].text == "Cluster submitted from host: <h>\n");
  BOOST_TEST(found[1].code == 40);
  BOOST_TEST(iso_time(found[1].when, false).ends_with("-03-04T05:06:07"));
  BOOST_TEST(found[1].when < std::time(nullptr) + 2 * 86400);
}

BOOST_AUTO_TEST_CASE(other_files_are_refused_with_the_cause) {
  const std::pair<std::string, std::string> cases[] = {
      {"\nexecutable = a\n", "job.log, line 2: this is not the start of an event"},
      {"<c>\n", "not XML or JSON"},
      {std::string("\xFF\xFE"
                   "0\0\n",
                   5),
       "UTF-16"},
      {std::string(max_event_bytes + 1, 'x'), "longer than the limit"},
  };
  for (const auto& each : cases) {
    BOOST_CHECK_EXCEPTION(records_of(each.first), input_error, [&](const input_error& error) {
      return std::string(error.what()).find(each.second) != std::string::npos;
    });
  }
}

BOOST_AUTO_TEST_CASE(a_follower_sees_the_log_grow_and_notices_its_loss) {
  const testing::scratch_folder folder;
  const auto path = folder.write("job.log", logged(1, submitted{}));
  follower log(path);
  BOOST_TEST(log.next().value().code == 0);
  BOOST_TEST(!log.next());
  std::jthread writer([&] { std::ofstream(path, std::ios::app) << logged(1, aborted{}); });
  std::optional<record> next;
  for (; !next; next = log.next()) log.wait();
  BOOST_TEST(next->code == 9);

  folder.write("job.log", "");
  BOOST_CHECK_THROW(log.wait(), input_error);
}

BOOST_AUTO_TEST_CASE(blanks_after_an_address_are_no_part_of_it) {
  const auto found =
      records_of("000 (001.000.000) 2026-01-31 12:00:00 Job submitted from host: <h> \n... \n");
  BOOST_TEST(host_of(found.at(0)) == "<h>");
}

BOOST_AUTO_TEST_CASE(a_long_text_is_cut_between_characters) {
  const std::string kept(7999, 'x');
  BOOST_TEST(reason_of(records_of(logged(1, held{kept + "yz"})).at(0)) == kept + "y");
  BOOST_TEST(reason_of(records_of(logged(1, held{kept + "\u00e9"})).at(0)) == kept);
}

BOOST_AUTO_TEST_SUITE_END()
