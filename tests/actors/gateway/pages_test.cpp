#include "actors/gateway/forwarding/pages.hpp"

#include <boost/test/unit_test.hpp>

#include "runtime/system/error.hpp"

using namespace troupe;
using namespace troupe::actors::gateway;

BOOST_AUTO_TEST_SUITE(several_servers_pages)

/// Jobs of the cluster 7, which has four and is shared. Each has ended at the time of its ProcId.
server_page page_at(const char* node, const std::vector<int>& procs, std::optional<std::uint64_t> next = {}) {
  server_page page{{node, node}, {}, next, {7}};
  for (const int proc : procs)
    page.jobs.push_back(
        {{"ClusterId", 7}, {"ProcId", proc}, {"TotalSubmitProcs", 4}, {"EnteredCurrentStatus", proc}});
  return page;
}

constexpr std::uint64_t after_proc(unsigned proc) {
  return std::uint64_t{7} << 32 | proc;
}

BOOST_AUTO_TEST_CASE(a_job_that_moved_between_two_answers_is_found_by_the_next_round) {
  queue_merger merger({{7, 1}}, 10);
  merger.add_round({page_at("origin", {}), page_at("target", {})});
  BOOST_TEST(merger.needs_round());
  merger.add_round({page_at("origin", {}), page_at("target", {1})});
  BOOST_TEST(!merger.needs_round());
  BOOST_TEST(merger.jobs.at({7, 1}).at.node == "target");
}

BOOST_AUTO_TEST_CASE(of_two_copies_the_frozen_one_loses) {
  server_page frozen = page_at("origin", {1});
  frozen.jobs.front().set("MovingTo", "target");
  for (const auto& pages :
       {std::vector{frozen, page_at("target", {1})}, std::vector{page_at("target", {1}), frozen}}) {
    queue_merger merger({{7}}, 10);
    merger.add_round(pages);
    BOOST_TEST((merger.jobs.size() == 1U && merger.jobs.at({7, 1}).at.node == "target"));
  }
}

BOOST_AUTO_TEST_CASE(a_page_of_the_queue_ends_where_the_first_server_has_stopped) {
  queue_merger merger({{7}}, 10);
  merger.add_round({page_at("a", {0, 3}), page_at("b", {}, after_proc(2))});
  BOOST_TEST((merger.jobs.size() == 1U && merger.next == after_proc(2)));
}

BOOST_AUTO_TEST_CASE(history_is_newest_first_and_waits_for_a_page_that_may_be_newer) {
  using shares = std::vector<std::size_t>;
  BOOST_TEST(newest_shares({page_at("a", {9, 2}), page_at("b", {5, 4, 1})}, 3) == shares({1, 2}));
  BOOST_TEST(newest_shares({page_at("a", {9}, 33), page_at("b", {5, 4})}, 3) == shares({1, 0}));

  const history_places places{{"a", 33}, {"b", std::nullopt}};
  BOOST_TEST((read_places(cursor_text(places)) == places && !read_places("33")));
  BOOST_CHECK_THROW(read_places("~a.x"), input_error);
}

BOOST_AUTO_TEST_CASE(a_shared_cluster_is_accounted_for_only_by_all_its_jobs) {
  id_tally tally({{7}, {7, 0}, {8}});
  tally.note(page_at("a", {0, 1, 2}));
  BOOST_TEST(tally.open().size() == 2U);
  tally.note(page_at("b", {3}));
  BOOST_TEST((tally.open().size() == 1U && tally.open().front().cluster == 8 && !tally.is_whole(7)));
}

BOOST_AUTO_TEST_SUITE_END()
