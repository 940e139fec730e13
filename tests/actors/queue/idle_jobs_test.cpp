#include "actors/queue/claim/idle_jobs.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

using namespace troupe;
using namespace troupe::actors::queue;

BOOST_AUTO_TEST_SUITE(idle_job_order)

BOOST_AUTO_TEST_CASE(jobs_come_out_as_a_sorted_list_would_give_them) {
  const auto shared =
      make_cluster(1, {{"ClusterId", 1}, {"Owner", "ada"}, {"JobStatus", 1}, {"RequestCpus", 1}});
  std::mt19937 dice(1);
  idle_jobs idle;
  std::map<std::pair<int, int>, job_ptr> model;
  for (int proc = 0; proc < 2000; ++proc) {
    const int priority = static_cast<int>(dice() % 5);
    const auto row = std::make_shared<const job>(make_job(
        shared,
        {{"ProcId", proc}, {"JobPrio", priority}, {"RequestCpus", 1 + dice() % 3}, {"Site", dice() % 2}}));
    idle.add(model[{-priority, proc}] = row);
    if (proc == 1000) idle.widen({"Site"});
    const auto choice = dice() % 4;
    if (choice == 0) {
      const auto victim = std::next(model.begin(), static_cast<int>(dice() % model.size()));
      idle.remove(model.extract(victim).mapped());
    } else if (choice == 1) {
      const job_ptr taken = idle.take([](std::uint64_t, const classad::ad&) { return true; });
      BOOST_REQUIRE(taken == model.extract(model.begin()).mapped());
    }
  }
  std::set<std::uint64_t> requests;
  std::int64_t wanted = 0;
  for (const auto& request : idle.demand()) {
    requests.insert(request.id);
    wanted += request.count;
  }
  BOOST_TEST(requests.size() == 6U);
  BOOST_TEST(wanted == std::ssize(model));
}

BOOST_AUTO_TEST_SUITE_END()
