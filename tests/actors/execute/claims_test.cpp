#include <fmt/format.h>

#include "actors/protocol/cluster_ad_memory.hpp"
#include "actors/queue/claim/claim_ramp.hpp"
#include "actors/queue/claim/slot_ads.hpp"
#include "runtime/classad/forms.hpp"
#include "tests/actors/link/small_pool.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

constexpr std::size_t ramp_width = actors::queue::claim_ramp::width;

/// Has room for more jobs than the ramp is wide.
struct wide_pool : pool {
  static constexpr std::size_t jobs = ramp_width + 20;

  wide_pool() : pool("NUM_CPUS = 1000\nMEMORY = 4000000\nDISK = 10000000000") { host.usual.runs_for = 1h; }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(many_claims)

BOOST_FIXTURE_TEST_CASE(a_large_grant_opens_as_its_claims_come_into_use, wide_pool) {
  std::size_t under_way = 0;
  std::size_t most_under_way = 0;
  filters.emplace_back([&](const actors::address&, const actors::envelope& mail) {
    if (mail.content.get<actors::request_claim>()) most_under_way = std::max(most_under_way, ++under_way);
    if (mail.content.get<actors::queue::claim_in_use>()) --under_way;
    return true;
  });
  submit("queue " + std::to_string(jobs));
  settle();
  filters.clear();
  BOOST_TEST(most_under_way == ramp_width);
  BOOST_TEST(host.launches.size() == jobs);
}

BOOST_FIXTURE_TEST_CASE(silent_claims_hold_up_the_others_only_briefly, wide_pool) {
  drop<actors::request_claim>(ramp_width);
  submit("queue " + std::to_string(jobs));
  pass(4s);
  BOOST_TEST(host.launches.size() == jobs - ramp_width);
}

BOOST_FIXTURE_TEST_CASE(grants_that_wait_go_back_when_their_jobs_are_removed, wide_pool) {
  drop<actors::request_claim>(ramp_width);
  submit("queue " + std::to_string(jobs));
  settle();
  remove("1");
  pass(4s);
  BOOST_TEST(sent<actors::request_claim>() == ramp_width);
  BOOST_TEST(sent<actors::grants_declined>() == 1U);
}

BOOST_FIXTURE_TEST_CASE(each_job_gets_its_whole_ad_though_its_cluster_is_sent_once, managed_pool) {
  pool& submit = net.add("submit", "SCHEDD");
  pool& worker = net.add("worker", "STARTD", "NUM_CPUS = 1");
  int clusters_sent = 0;
  submit.filters.emplace_back([&](const actors::address&, const actors::envelope& mail) {
    if (const auto* order = mail.content.get<actors::start_attempt>())
      clusters_sent += order->cluster_ad ? 1 : 0;
    return true;
  });
  worker.host.usual.runs_for = 1min;
  submit.submit("+Crop = \"rye\"\nqueue 3\n+Crop = \"oat\"\nqueue\n+Crop = \"rye\"\nqueue");
  submit.submit("queue 2");
  submit.drain();

  std::string crops;
  for (const auto& [job, order] : worker.host.launches) {
    const classad::ad shown = classad::parse_ad(order.job_ad);
    BOOST_TEST(shown.integer("ProcId").value() == job.proc);
    BOOST_TEST(shown.contains("Cmd"));
    BOOST_TEST(std::ranges::count(order.job_ad, '\n') == std::ssize(shown), "an attribute is there twice");
    crops += shown.string("Crop").value_or("-") + ' ';
  }
  BOOST_TEST(crops == "rye rye rye oat rye - - ");
  BOOST_TEST(clusters_sent == 2);
}

BOOST_AUTO_TEST_CASE(memory_reaches_the_queue_at_once_and_cpu_time_in_the_end) {
  pool site("NUM_CPUS = 1");
  site.host.usual.runs_for = 10h;
  site.submit("queue");
  site.pass(1h);
  actors::claim_id claim = 0;
  for (const classad::ad& slot : site.slots())
    claim |= static_cast<actors::claim_id>(slot.integer("TroupeClaim").value_or(0));
  const auto cpu_shown_after = [&](std::int64_t cpu_seconds, std::int64_t memory_kib) {
    site.ask(fmt::format("slot/{:x}", claim),
             process::keeper_event{process::usage_report{1, {cpu_seconds * 1'000'000, 0, memory_kib}}});
    site.pass(1min);
    return site.job("1.0").integer("RemoteUserCpu").value();
  };
  BOOST_TEST(cpu_shown_after(10, 5000) == 10);
  BOOST_TEST(cpu_shown_after(20, 5000) == 10);
  BOOST_TEST(cpu_shown_after(30, 6000) == 30);
  BOOST_TEST(cpu_shown_after(40, 6000) == 30);
  site.pass(6min);
  BOOST_TEST(site.job("1.0").integer("RemoteUserCpu").value() == 40);
  BOOST_TEST(site.sent<process::usage_report>() == 3U, "one was sent again for want of a receipt");
}

BOOST_AUTO_TEST_CASE(a_job_whose_attributes_take_too_long_is_held) {
  std::string doubling = "+Cost0 = 1\n";
  for (int step = 1; step <= 22; ++step)
    doubling += fmt::format("+Cost{0} = Cost{1} + Cost{1}\n", step, step - 1);
  // The shadow reads the first before the start and the second after the end, and the slot the third.
  for (const char* attribute : {"RemoteIwd", "SuccessCheckpointExitBySignal", "InteractiveConnectTimeout"}) {
    pool site;
    site.submit(fmt::format("{}+WantFTOnCheckpoint = true\n+{} = Cost22\nqueue", doubling, attribute));
    site.pass(1min);
    const std::string reason = site.job("1.0").string("HoldReason").value_or("");
    BOOST_TEST(reason.ends_with("too long to evaluate"), attribute << ": " << reason);
  }
}

BOOST_AUTO_TEST_CASE(a_slot_of_an_older_release_gets_whole_ads) {
  classad::ad job(actors::share({{"Cmd", "/bin/true"}}));
  job.set("ProcId", 1);
  actors::start_attempt order;
  actors::cluster_ad_memory(/*slot_keeps=*/false).pack(job, order);
  BOOST_TEST(!order.is_chained);
  BOOST_TEST((*order.job_ad == job));

  actors::cluster_ad_memory sender;
  sender.pack(job, order);
  sender.pack(job, order = {});
  BOOST_TEST(!actors::cluster_ad_memory().unpack(order), "it builds on an ad that this slot never got");
}

BOOST_AUTO_TEST_CASE(slots_share_what_they_agree_on_and_stay_as_they_were) {
  const actors::address machine{"node", "machine"};
  const auto kept = [&](const classad::ad& slot) {
    actors::shared_ad shared = actors::queue::share_with_siblings(machine, actors::share(slot));
    BOOST_TEST((*shared == slot));
    return shared;
  };
  const auto first = kept({{"Name", "slot1_1"}, {"Arch", "X86_64"}, {"Cpus", 1}, {"HasDocker", true}});
  BOOST_TEST(kept({{"Name", "slot1_2"}, {"Arch", "X86_64"}, {"Cpus", 1}, {"HasDocker", true}})->size() == 1U);
  BOOST_TEST(!kept({{"Name", "slot1_3"}, {"Arch", "X86_64"}, {"Cpus", 1}})->contains("HasDocker"));
}

BOOST_AUTO_TEST_SUITE_END()
