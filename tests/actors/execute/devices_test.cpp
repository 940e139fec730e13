#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <random>
#include <ranges>
#include <set>

#include "actors/execute/machine_settings.hpp"
#include "runtime/system/error.hpp"
#include "tests/kit/pool.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(devices)

const std::string roomy = "NUM_CPUS = 8\nMEMORY = 40000\nDISK = 100000000\n";
/// In the form of HTCondor's own discovery.
const std::string mixed_gpus =
    roomy +
    R"(MACHINE_RESOURCE_INVENTORY_GPUs = "printf '%s\n' 'DetectedGPUs=""a, b, c, d""' 'Common=[ Bus=1; ]' )"
    R"('a=[ Size=8; ]' 'b=[ Size=1; ]' 'c=[ Size=8; ]' 'd=[ Size=1; ]' 'Offlinegpus=""d""' Cooled=true")"
    "\n";

std::string variable_of(const process::run_job& order, const std::string& name) {
  for (const std::string& entry : order.environment) {
    if (entry.starts_with(name + '=')) return entry.substr(name.size() + 1);
  }
  return "unset";
}

std::string last_variable(const pool& site, const std::string& name) {
  return variable_of(site.host.launches.back().order, name);
}

std::string fault_in(const std::string& knobs) {
  try {
    actors::execute::configure_machine(config::settings::from_text(roomy + knobs, "STARTD"),
                                       {.host = "here"});
  } catch (const input_error& fault) {
    return fault.what();
  }
  return "accepted";
}

BOOST_AUTO_TEST_CASE(a_counted_resource_bounds_the_jobs_that_run) {
  pool site(roomy + "MACHINE_RESOURCE_Licences = 2 + 3");
  site.host.usual.runs_for = 1h;
  site.submit("request_licences = 2\nqueue 3");
  site.pass(1min);
  BOOST_TEST(site.states() == "RRI");
  // Its Requirements do not test the resource, but it takes it all the same.
  site.submit("request_licences = 1\n+Requirements = true\nqueue 2");
  site.pass(1min);
  BOOST_TEST(site.states() == "RRIRI");
  BOOST_TEST(site.job("1.0").integer("LicencesProvisioned").value_or(0) == 2);
  site.drain();
  site.pass(1min);
  BOOST_TEST(site.slots().at(0).integer("Licences").value_or(0) == 5);
}

BOOST_AUTO_TEST_CASE(an_inventory_describes_each_device) {
  pool site(mixed_gpus);
  site.pass(1s);
  const classad::ad slot = site.slots().at(0);
  for (const char* fact : {"GPUs == 3 && TotalGPUs == 3 && TotalSlotGPUs == 3", R"(AssignedGPUs == "a,b,c")",
                           R"(OfflineGPUs == "d")", R"(MachineResources == "Cpus Memory Disk GPUs")",
                           "GPUs_Bus == 1 && GPUs_Size is undefined && Cooled",
                           R"(AvailableGPUs[1].Id == "b" && AvailableGPUs[1].Size == 1)"})
    BOOST_TEST(evaluate(classad::parse_expr(fact), slot).is_true(), fact);
}

BOOST_AUTO_TEST_CASE(a_claim_is_reused_only_by_a_job_that_needs_its_very_devices) {
  pool site(mixed_gpus + "NUM_CPUS = 1");
  site.host.usual.runs_for = 1min;
  site.submit("request_gpus = 1\nqueue 2");
  site.submit("request_gpus = 1\nrequire_gpus = Size == 8\nqueue");
  site.submit("queue");
  site.submit("request_gpus = 2\nqueue");
  site.submit("request_gpus = 1\nrequire_gpus = Size == 1\nqueue");
  site.drain();
  std::map<std::string, std::string> seen;
  for (const auto& each : site.host.launches)
    seen[to_string(each.job)] = variable_of(each.order, "CUDA_VISIBLE_DEVICES");
  BOOST_TEST(fmt::to_string(fmt::join(std::views::values(seen), " ")) == "a a a -1 a,b b");
  BOOST_TEST(site.host.keepers_opened == 4U);
}

BOOST_AUTO_TEST_CASE(a_preempting_job_gets_the_device_only_once_it_is_free) {
  pool site(mixed_gpus + "RANK = TARGET.Urgent =?= true\nMachineMaxVacateTime = 300");
  site.host.usual = {.runs_for = 10h, .ignores_soft_kill = true};
  site.submit("request_gpus = 1\nqueue 3");
  site.pass(2min);
  site.user = {"bob"};
  site.submit("request_gpus = 1\nrequire_gpus = Size == 1\n+Urgent = true\nqueue");
  site.pass(2min);
  BOOST_TEST(site.host.signals.size() == 1U);
  BOOST_TEST(site.host.launches.size() == 3U);
  site.pass(10min);
  BOOST_TEST(site.host.launches.size() == 4U);
  BOOST_TEST(site.job("2.0").string("AssignedGPUs").value_or("") == "b");
  BOOST_TEST(site.host.running() == 3U);
}

BOOST_AUTO_TEST_CASE(no_two_jobs_have_one_device_whatever_crashes) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937 dice(seed);
    pool site(mixed_gpus);
    for (int step = 0; step < 30; ++step) {
      site.host.usual.runs_for = std::chrono::seconds(20 + dice() % 200);
      site.user = {dice() % 2 == 0 ? "ada" : "bob"};
      site.submit(
          fmt::format("request_gpus = {}\nrequire_gpus = Size >= {}\nqueue 2", dice() % 3, dice() % 3));
      if (dice() % 5 == 0) site.crash(dice() % 2 == 0 ? actors::role::schedd : actors::role::negotiator);
      site.pass(std::chrono::seconds(2 + dice() % 60));
      std::set<std::string> busy;
      for (const classad::ad& job : site.queue()) {
        if (job.integer("JobStatus") != 2) continue;
        const std::vector<std::string> ids = split_list(job.string("AssignedGPUs").value_or(""));
        BOOST_TEST_REQUIRE(std::ssize(ids) == job.integer("RequestGPUs").value_or(-1), "seed " << seed);
        for (const std::string& id : ids) BOOST_TEST_REQUIRE(busy.insert(id).second, "seed " << seed);
      }
    }
    site.drain();
    BOOST_TEST(site.host.launches.size() == 60U);
  }
}

BOOST_AUTO_TEST_CASE(an_id_that_is_listed_twice_is_shared_last) {
  pool site(roomy + "MACHINE_RESOURCE_gpus = CUDA0, CUDA0, CUDA1, CUDA1");
  site.host.usual.runs_for = 1h;
  for (const auto& [asked, expected] : {std::pair{1, "0"}, {1, "1"}, {2, "0,1"}}) {
    site.submit(fmt::format("request_gpus = {}\nqueue", asked));
    site.pass(1s);
    BOOST_TEST(last_variable(site, "CUDA_VISIBLE_DEVICES") == expected);
  }
}

BOOST_AUTO_TEST_CASE(the_admin_names_the_variables) {
  pool site(roomy +
            "MACHINE_RESOURCE_Ports = 8001 8002\nMACHINE_RESOURCE_GPUs = 2\nMACHINE_RESOURCE_Other = 1\n"
            "MACHINE_RESOURCE_NAMES = ports, gpus\nENVIRONMENT_FOR_AssignedPorts = PORTS URLS=|^|host:|\n"
            "ENVIRONMENT_VALUE_FOR_UnAssignedPorts = none");
  site.submit("request_ports = 2\nqueue");
  site.drain();
  BOOST_TEST(last_variable(site, "PORTS") == "8001,8002");
  BOOST_TEST(last_variable(site, "URLS") == "host:8001,host:8002");
  site.submit("request_gpus = 2\nqueue");
  site.drain();
  BOOST_TEST(last_variable(site, "URLS") == "none");
  BOOST_TEST(last_variable(site, "_CONDOR_AssignedPorts") == "unset");
  BOOST_TEST(last_variable(site, "CUDA_VISIBLE_DEVICES") == "0,1");
  BOOST_TEST(!site.slots().at(0).contains("Other"));
}

BOOST_AUTO_TEST_CASE(a_knob_that_will_not_do_is_named) {
  for (const auto& [knobs, cause] : std::vector<std::pair<std::string, std::string>>{
           {"MACHINE_RESOURCE_X = -1", "no whole count"},
           {"MACHINE_RESOURCE_X = 1.5", "no whole count"},
           {"MACHINE_RESOURCE_X = a-b, a_b", "differ only"},
           {"MACHINE_RESOURCE_X = 4 # four", "a comment needs"},
           {"MACHINE_RESOURCE_GPUs = 5000", "1024 ids at most"},
           {"MACHINE_RESOURCE_Memory = 4", "has an attribute Memory"},
           {"MACHINE_RESOURCE_INVENTORY_X = /no/such", "cannot run /no/such"},
           {"MACHINE_RESOURCE_INVENTORY_X = false", "exited with 1"},
           {"MACHINE_RESOURCE_INVENTORY_X = echo DetectedY=1", "printed no DetectedX"},
           {"MACHINE_RESOURCE_INVENTORY_X = echo ( (", "its output, line 1"},
           {"ENVIRONMENT_FOR_AssignedX = V=/(/b/\nMACHINE_RESOURCE_X = 0", "no /pattern/replacement/"},
           {"ENVIRONMENT_FOR_AssignedX = V=\nMACHINE_RESOURCE_X = a", "no /pattern/replacement/"}}) {
    const std::string fault = fault_in(knobs);
    BOOST_TEST((fault.find("line 4") != std::string::npos && fault.find(cause) != std::string::npos), fault);
  }
}

BOOST_AUTO_TEST_SUITE_END()
