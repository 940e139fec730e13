#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <fstream>

#include "runtime/system/text.hpp"
#include "tests/system/checks.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(gpus)

const std::string small_gpu = "GPU-aaaaaaaa-1111-2222-3333-444444444444";
const std::string large_gpu = "GPU-bbbbbbbb-1111-2222-3333-444444444444";

/// A personal pool on a machine with the stand-in for NVIDIA's driver.
struct workstation : pool {
  workstation() : pool({.personal = true}) {
    copy_in(STAND_IN_DRIVER);
    write("show.sh", "#!/bin/sh\necho $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES $_CONDOR_AssignedGPUs\n");
    write("show.sub", "executable = show.sh\noutput = out\nlog = log\nqueue\n");
  }

  outcome with_driver(const std::string& line) const { return run("export LD_LIBRARY_PATH=$PWD; " + line); }

  std::string seen_by_job(const std::string& commands) const {
    const outcome ran = with_driver("troupe run show.sub " + commands);
    BOOST_TEST_REQUIRE(ran.status == 0, ran.out << ran.err);
    return read("out");
  }
};

BOOST_FIXTURE_TEST_CASE(discovery_lists_what_the_driver_has, workstation) {
  const outcome found = with_driver("condor_gpu_discovery -properties -extra");
  BOOST_TEST(found.out.starts_with(
      "DetectedGPUs=\"GPU-aaaaaaaa, GPU-bbbbbbbb, MIG-eeeeeeee-1111-2222-3333-444444444444, "
      "MIG-ffffffff-1111-2222-3333-444444444444\"\n"));
  BOOST_TEST(found.err == "WARNING: GPU 2 is left out: GPU is lost (NVML error 15)\n");
  const auto listed = [&](const std::string& visible, const std::string& flags) {
    return with_driver(fmt::format("CUDA_VISIBLE_DEVICES={} condor_gpu_discovery {}", visible, flags)).out;
  };
  BOOST_TEST(listed("1,0,-1,3", "-dirty-environment -by-index") == "DetectedGPUs=\"CUDA1, CUDA0\"\n");
  BOOST_TEST(listed("GPU-bbbb", "-dirty -uuid -tag Cards") == "DetectedCards=\"" + large_gpu + "\"\n");
  BOOST_TEST(listed("", "-dirty") == "DetectedGPUs=0\n");
  BOOST_TEST(listed("0,1", "-dirty -by-index -repeat") == "DetectedGPUs=\"CUDA0, CUDA1, CUDA0, CUDA1\"\n");
  BOOST_TEST(listed("0,1", "-dirty -by-index -repeat -packed") ==
             "DetectedGPUs=\"CUDA0, CUDA0, CUDA1, CUDA1\"\n");
  BOOST_TEST(holds(listed("0", "-dirty -properties -divide 4"), "GlobalMemoryMb = 2048"));

  BOOST_TEST(with_driver("STAND_IN_INIT=9 condor_gpu_discovery").out == "DetectedGPUs=0\n");
  BOOST_TEST(
      refused(with_driver("STAND_IN_INIT=18 condor_gpu_discovery"), "version mismatch (NVML error 18)"));
  BOOST_TEST(refused(run("condor_gpu_discovery -opencl"), "only NVIDIA's"));
  BOOST_TEST(refused(run("condor_gpu_discovery -repeat 0"), "from 1 to 64"));
  BOOST_TEST(refused(run("condor_gpu_discovery -simulate:9"), "a model from 0 to 4"));
}

BOOST_FIXTURE_TEST_CASE(a_personal_pool_finds_its_gpus_and_shows_each_job_its_own, workstation) {
  BOOST_TEST(seen_by_job("request_gpus=1") == fmt::format("{0} {0} GPU-aaaaaaaa\n", small_gpu));
  BOOST_TEST(seen_by_job("request_gpus=1 gpus_minimum_memory=32G") ==
             fmt::format("{0} {0} GPU-bbbbbbbb\n", large_gpu));
  BOOST_TEST(attribute("2.0", "AssignedGPUs") == "GPU-bbbbbbbb");
  BOOST_TEST(attribute("2.0", "GPUsProvisioned") == "1");
  BOOST_TEST(output("grep -c 'GPUs *: *1 *1' log") == "2\n");
  BOOST_TEST(seen_by_job("environment=CUDA_VISIBLE_DEVICES=0") == "-1 none\n");
  BOOST_TEST(
      seen_by_job(
          "request_gpus=2 gpus_minimum_capability=8 gpus_maximum_capability=8 gpus_minimum_runtime=12.4")
          .starts_with("MIG-eeeeeeee-1111-2222-3333-444444444444,MIG-ffffffff-"));
  BOOST_TEST(
      seen_by_job("request_gpus=1 cuda_version=12.2 'require_gpus=ECCEnabled'").starts_with(large_gpu));
  BOOST_TEST(
      output("condor_status -limit 1 -af TotalGPUs GPUs_NvidiaDriver GPUs_DriverVersion GPUs_Capability "
             "GPUs_GPU_bbbbbbbb.Capability GPUs_GPU_bbbbbbbb.DevicePciBusId") ==
      "4 550.54.15 12.4 undefined 8.6 0000:02:00.0\n");

  BOOST_TEST(
      refused(run("troupe run show.sub request_gpus=5"), "request_gpus is 5, but this machine has 4\n"));
  const std::string choosy = "show.sub request_gpus=2 'require_gpus=Capability > 8'";
  BOOST_TEST(refused(run("troupe run " + choosy),
                     "request_gpus is 2, but this machine has 1 with Capability > 8\nTo"));
  BOOST_TEST(seen_by_job("--fit " + choosy.substr(9)).starts_with(large_gpu + ' '));
  BOOST_TEST(seen_by_job("--fit request_gpus=1 gpus_minimum_capability=9").starts_with(small_gpu + ' '));
  stop_node();
}

BOOST_FIXTURE_TEST_CASE(a_broken_driver_costs_only_the_gpus, workstation) {
  BOOST_TEST(with_driver("STAND_IN_INIT=18 troupe run show.sub").status == 0);
  const std::string told = run("troupe why " + submit("executable = show.sh\nrequest_gpus = 1")).out;
  BOOST_TEST(holds(told, "No machine has any GPUs, and the job requests 1."));
  BOOST_TEST(holds(told, "version mismatch"));
  stop_node();
}

BOOST_FIXTURE_TEST_CASE(detection_keeps_to_what_the_node_may_use, workstation) {
  BOOST_TEST(with_driver("CUDA_VISIBLE_DEVICES=1 troupe run show.sub request_gpus=1").status == 0);
  BOOST_TEST(read("out").starts_with(large_gpu));
  stop_node();
  BOOST_TEST(refused(with_driver("_CONDOR_STARTD_DETECT_GPUS=false troupe run show.sub request_gpus=1"),
                     "has none"));
  stop_node();
}

/// Its jobs say which devices they have, and end when they are told to.
struct gpu_server : pool {
  gpu_server() : pool({.knobs = "use FEATURE : GPUs\nGPU_DISCOVERY_EXTRA = -simulate:3,2"}) {}

  std::string queue_job(const std::string& commands = "request_gpus = 1") {
    return submit(commands + "\nlog = log\narguments = $(Cluster)",
                  fmt::format("cd {}; mkfifo go.$1; echo $1 $_CONDOR_AssignedGPUs > said; read line < go.$1",
                              folder().native()));
  }
  void end_job(int cluster) { output(fmt::format("echo > go.{0} && condor_wait log {0}.0", cluster)); }
  void configure(const std::string& lines) {
    std::ofstream(std::string(trim(output("echo $CONDOR_CONFIG"))), std::ios::app) << lines << '\n';
  }
  /// Once a later job has started, the negotiator has passed over the earlier ones.
  void check_waits(const std::string& job) {
    const int cluster = std::stoi(queue_job(""));
    BOOST_TEST(said.read_line() == std::to_string(cluster));
    end_job(cluster);
    BOOST_TEST(attribute(job, "JobStatus") == "1");
  }

  fifo said{*this / "said"};
};

BOOST_FIXTURE_TEST_CASE(a_device_stays_with_its_job_across_a_restart, gpu_server) {
  queue_job();
  BOOST_TEST(said.read_line() == "1 GPU-00000000");
  output("troupe restart");
  queue_job();
  BOOST_TEST(said.read_line() == "2 GPU-00000001");
  const std::string third = queue_job();
  check_waits(third);
  BOOST_TEST(holds(run("troupe why " + third).out, "It waits for GPUs: it needs 1"));
  const std::string shown = output("condor_status -gpus | tr -s ' '");
  BOOST_TEST(holds(shown, " 2 0 7.5 24220 TITAN RTX"));
  BOOST_TEST(holds(shown, " GPU-00000001\n"));
  end_job(2);
  BOOST_TEST(said.read_line() == "3 GPU-00000001");
  end_job(1);
  end_job(3);

  const std::string told = run("troupe why " + queue_job("request_gpus = 1\ngpus_minimum_memory = 40G")).out;
  BOOST_TEST(holds(told, "No machine has enough GPUs with GlobalMemoryMb >= GPUsMinMemory"));
  BOOST_TEST(holds(told, "The job's GPUsMinMemory is 40960."));
  BOOST_TEST(holds(told, "2  TITAN RTX, GlobalMemoryMb = 24220"));
  BOOST_TEST(
      holds(run("troupe why " + queue_job("request_gpus = 3")).out, "Lower request_gpus to 2 or less"));
}

BOOST_FIXTURE_TEST_CASE(a_device_that_goes_offline_serves_no_further_job, gpu_server) {
  queue_job();
  BOOST_TEST(said.read_line() == "1 GPU-00000000");
  configure("OFFLINE_MACHINE_RESOURCE_GPUs = GPU-00000000");
  output("condor_reconfig");
  queue_job();
  BOOST_TEST(said.read_line() == "2 GPU-00000001");
  const std::string third = queue_job();
  end_job(1);
  check_waits(third);
  end_job(2);
  BOOST_TEST(said.read_line() == "3 GPU-00000001");
  end_job(3);
}

BOOST_FIXTURE_TEST_CASE(renamed_devices_wait_for_the_jobs_that_have_their_old_names, gpu_server) {
  queue_job();
  BOOST_TEST(said.read_line() == "1 GPU-00000000");
  configure("GPU_DISCOVERY_EXTRA = -simulate:3,2 -by-index");
  output("condor_reconfig");
  check_waits(queue_job());
  end_job(1);
  BOOST_TEST(said.read_line() == "2 CUDA0");
  end_job(2);
}

BOOST_AUTO_TEST_CASE(the_example_runs_without_a_gpu) {
  pool here({.personal = true});
  here.copy_in(TROUPE_EXAMPLES "/gpus");
  here.output(
      "rm -rf results && _CONDOR_MACHINE_RESOURCE_INVENTORY_GPUs="
      "'condor_gpu_discovery -properties -simulate:3,1,4,1' troupe run train.sub");
  BOOST_TEST(here.read("results/large.out") == "large model on GPU-00000001-0000-0000-0000-000000000000\n");
  BOOST_TEST(here.read("results/small.out").starts_with("small model on GPU-0000000"));
  here.stop_node();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
