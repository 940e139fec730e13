// The gateway over TCP, and the command lines with which other tools drive a pool.
#include <nlohmann/json.hpp>

#include <fmt/format.h>

#include "tests/net/raw_client.hpp"
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(gateway)

using nlohmann::json;

struct web_pool : pool {
  std::string token{trim(output("troupe token"))};

  /// `call` is a method and a target.
  net::response http(std::string_view call, std::string_view body = "", std::string_view headers = "") const {
    const auto port = json::parse(request({.path = "/v1/node"}).body).at("gateway_port").get<std::uint16_t>();
    const std::string answer =
        raw_client(port)
            .send(fmt::format(
                "{} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer {}\r\n"
                "{}{}\r\n{}",
                call, token, headers, body.empty() ? "" : fmt::format("Content-Length: {}\r\n", body.size()),
                body))
            .read_to_end();
    return {std::stoi(answer.substr(9, 3)), answer.substr(answer.find("\r\n\r\n") + 4)};
  }

  json get(const std::string& target) const { return json::parse(http("GET " + target).body); }

  std::string greetings(bool hold) const {
    json body = json::parse(R"({"items": [{"who": "ada"}, {"who": "bo"}, {"who": "cy"}]})");
    body["submit"] = {{"executable", "/bin/echo"},
                      {"arguments", "hi $(who)"},
                      {"output", "$(who).txt"},
                      {"initialdir", folder().native()},
                      {"hold", hold}};
    return body.dump();
  }
};

BOOST_FIXTURE_TEST_CASE(a_repeated_key_gets_the_first_answer_even_after_a_crash, web_pool) {
  const auto post = [&] { return http("POST /v1/jobs", greetings(false), "Idempotency-Key: monday\r\n"); };
  const net::response first = post();
  BOOST_TEST(first.status == 201);
  BOOST_TEST(json::parse(first.body) == json::parse(R"({"cluster": 1, "count": 3})"));
  kill_family();
  start_node();
  BOOST_TEST(post().body == first.body);
  for (int job = 0; job < 3; ++job) await("terminated");
  BOOST_TEST(post().body == first.body);
  BOOST_TEST(read("bo.txt") == "hi bo\n");
  BOOST_TEST(get("/v1/history")["jobs"].size() == 3U);
  BOOST_TEST(get("/v1/jobs")["jobs"].empty());
  BOOST_TEST(get("/v1/jobs/1.2")["Owner"] == user().name);
}

BOOST_FIXTURE_TEST_CASE(jobs_are_read_in_pages_and_changed, web_pool) {
  http("POST /v1/jobs", greetings(true));
  const std::string query = "/v1/jobs?constraint=ProcId%20!%3D%201&projection=Out&limit=1";
  const json page = get(query);
  BOOST_TEST(page["jobs"] == json::parse(R"([{"Out": "ada.txt"}])"));
  BOOST_TEST(get(query + "&after=" + page["next"].get<std::string>())["jobs"][0]["Out"] == "cy.txt");

  BOOST_TEST(http("PATCH /v1/jobs/1.0", R"({"attributes": {"Out": "edited.txt"}})").status == 200);
  BOOST_TEST(http("DELETE /v1/jobs/1.1").status == 200);
  BOOST_TEST(http("POST /v1/jobs/1.2/hold").status == 409);
  BOOST_TEST(http("POST /v1/jobs/1.0/release").status == 200);
  await("terminated", "1.0");
  BOOST_TEST(read("edited.txt") == "hi ada\n");
  BOOST_TEST(get("/v1/jobs/1.1")["JobStatus"] == 3);
  BOOST_TEST(get("/v1/totals")["mine"]["held"] == 1);
  BOOST_TEST(get("/v1/machines?constraint=PartitionableSlot")["machines"][0]["TotalMemory"] == 4096);
}

BOOST_FIXTURE_TEST_CASE(errors_have_a_status_and_a_cause, web_pool) {
  const auto says = [](const net::response& answer) {
    return fmt::format("{} {}", answer.status, json::parse(answer.body).at("error").get<std::string>());
  };
  BOOST_TEST(holds(says(http("POST /v1/jobs", "{\"submit\": ")), "400 "));
  BOOST_TEST(holds(says(http("POST /v1/jobs", R"({"submit": {"executable": "/bin/true", "initialdir": "/",
                                                             "cron_minute": "0"}})")),
                   "cron_minute"));
  BOOST_TEST(holds(says(http("GET /v1/jobs?constraint=1%2B")), "400 "));
  BOOST_TEST(holds(says(http("POST /v1/tokens")), "403 "));
  BOOST_TEST(holds(says(http("GET /v1/jobs/7.0")), "404 "));
  BOOST_TEST(holds(says(http("DELETE /v1/jobs/7")), "404 "));
  BOOST_TEST(holds(says(http("PUT /v1/jobs")), "405 "));
  BOOST_TEST(holds(says(http("POST /v1/jobs", "", "Content-Length: 999999999\r\n")), "413 "));
  token = trim(pool().output("troupe token"));
  BOOST_TEST(holds(says(http("GET /v1/jobs")), "401 "));
}

BOOST_AUTO_TEST_CASE(a_client_that_is_too_far_behind_the_feed_is_told) {
  pool site({.knobs = "EVENT_FEED_MAX_BYTES = 4096"});
  site.submit("executable = /bin/true\nrequirements = false");
  for (int turn = 0; turn < 4; ++turn)
    site.output(fmt::format("condor_hold -reason {} 1 && condor_release 1", std::string(3000, 'x')));
  site.stop_node();  // Memory keeps more events than this store.
  site.start_node();
  BOOST_CHECK_EXCEPTION(site.await("submitted"), std::runtime_error,
                        [](const auto& error) { return static_cast<bool>(holds(error.what(), "behind")); });
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(tools, pool)

BOOST_AUTO_TEST_CASE(dask_jobqueue) {
  intercom line(*this);
  write("logs/.keep", "");
  write("worker.sh", R"sub(#!/usr/bin/env condor_submit
MY.DaskWorkerName = "htcondor--$F(MY.JobId)--"
batch_name = dask-worker
RequestCpus = MY.DaskWorkerCores
RequestMemory = floor(MY.DaskWorkerMemory / 1048576)
RequestDisk = floor(MY.DaskWorkerDisk / 1024)
MY.JobId = "$(ClusterId).$(ProcId)"
MY.DaskWorkerCores = 2
MY.DaskWorkerMemory = 3221225472
MY.DaskWorkerDisk = 5000000000
LogDirectory = logs
Output = $(LogDirectory)/worker-$F(MY.JobId).out
Error = $(LogDirectory)/worker-$F(MY.JobId).err
Stream_Output = True
Stream_Error = True
Arguments = "-c 'echo ""two  cores""; echo up > said; read line < told'"
Executable = /bin/sh
Queue)sub");
  BOOST_TEST(output("condor_submit worker.sh 2>&1 && rm worker.sh") ==
             "Submitting job(s).\n1 job(s) submitted to cluster 1.\n");
  line.said.read_line();
  BOOST_TEST(output("condor_q -af DaskWorkerName MemoryProvisioned") == "htcondor--1.0-- 3072\n");
  BOOST_TEST(output("condor_rm 1.0") == "Job 1.0 marked for removal\n");
  BOOST_TEST(read("logs/worker-1.0.out") == "two  cores\n");
}

BOOST_AUTO_TEST_CASE(parsl) {
  intercom line(*this);
  write("block", fmt::format("echo up > {0}/said; read line < {0}/told\n", folder().native()));
  write("block.submit", R"(should_transfer_files = YES
when_to_transfer_output = ON_EXIT_OR_EVICT
Transfer_Executable = false
transfer_input_files = $ENV(HOME)/block
machine_count = 1
output = $ENV(HOME)/block.out
executable = /bin/bash
arguments = block
requirements =
+projectname =
leave_in_queue = TRUE
environment = "JOBNAME='parsl.block' CORES='1'"
RequestCpus = 1
RequestMemory = 2048.0
queue 3
)");
  BOOST_TEST(output("condor_submit $PWD/block.submit") ==
             "Submitting job(s)...\n3 job(s) submitted to cluster 1.\n");
  line.said.read_line();
  line.said.read_line();
  BOOST_TEST(output("condor_q 1.0 1.2 9.0 -af:jr JobStatus") == "1.0 2\n1.2 1\n");
  BOOST_TEST(run("condor_rm 1.0 1.1 1.2; condor_rm -forcex 1.0 1.1 1.2").status == 0);
  for (int job = 0; job < 3; ++job) await("removed");
  BOOST_TEST(output("condor_q -af:jr JobStatus") == "");
}

BOOST_AUTO_TEST_CASE(pycondor) {
  write("sets.submit",
        "universe = vanilla\nexecutable = /bin/echo\ngetenv = True\nnotification = never\nlog = sets.log\n"
        "output = set$(Process)\narguments = first\nqueue\narguments = second\nqueue");
  BOOST_TEST(holds(output("condor_submit sets.submit"), "2 job(s) submitted to cluster 1.\n"));
  BOOST_TEST(output("condor_wait sets.log && cat set0 set1") == "All jobs done.\nfirst\nsecond\n");
  BOOST_TEST(holds(output("condor_q -submitter " + user().name), "0 jobs"));
  BOOST_TEST(output("condor_version").starts_with("$CondorVersion: 2"));
}

BOOST_AUTO_TEST_CASE(law) {
  write("wrapper.sh", "#!/bin/sh\necho $1 > result; exit $2\n");
  write("store/.keep", "");
  write("law.jdl", R"(executable = wrapper.sh
initialdir = store
should_transfer_files = YES
transfer_output_files = result
transfer_output_remaps = "result = $ENV(HOME)/result$(law_job_postfix) ; other = /nowhere"
queue law_job_postfix, arguments from (
    _0To1, tag$(law_job_postfix) 0
    _1To2, tag$(law_job_postfix) 60
)
)");
  const std::string where = " -pool localhost -name $(condor_status -schedd -af Name)";
  BOOST_TEST(holds(output("condor_submit" + where + " law.jdl"), "\n2 job(s) submitted to cluster 1.\n"));
  await("terminated", "1.0");
  await("terminated", "1.1");
  BOOST_TEST(read("result_1To2") == "tag_1To2\n");
  const std::string wanted = where + " -long -limit 2 -attributes ProcId,JobStatus,ExitCode,HoldReason";
  BOOST_TEST(output("condor_q 1.0 1.1" + wanted) == "");
  BOOST_TEST(output("condor_history 1.1 5.0" + wanted) == "ExitCode = 60\nJobStatus = 4\nProcId = 1\n\n");
  BOOST_TEST(output("condor_history 1.0 -af:lng ExitCode HoldReason -limit 1") ==
             "\nExitCode = 0\nHoldReason = undefined\n");
  BOOST_TEST(run("condor_rm 1.0 1.1").status == 1);
}

BOOST_AUTO_TEST_CASE(makeflow_and_galaxy) {
  write("condor.sh", "#!/bin/sh\neval \"$@\"\n");
  write("condor.submit", R"(universe = vanilla
executable = condor.sh
arguments = "echo ""$OMP_NUM_THREADS"" '''it''' > made "
transfer_input_files =
should_transfer_files = yes
when_to_transfer_output = on_exit
copy_to_spool = true
keep_claim_idle = 30
log = flow.log
getenv = true
+JobMaxSuspendTime = 0
request_cpus = ifThenElse(8 > TotalSlotCpus, TotalSlotCpus, 8)
request_disk = 1048576
a_destination_parameter = 1
queue
)");
  BOOST_TEST(output("condor_submit condor.submit | grep -c cluster; head -c 18 flow.log") ==
             "1\n000 (001.000.000) ");
  BOOST_TEST(
      output("condor_wait flow.log > /dev/null; cat made; grep -A1 '^005 (001\\.' flow.log | tail -n 1") ==
      "4 it\n\t(1) Normal termination (return value 0)\n");
  BOOST_TEST(holds(output("condor_submit",
                          "universe = scheduler\ncmd = /bin/true\nhold = true\n"
                          "log = flow.$(CLUSTER)\nqueue\n"),
                   "cluster 2."));
  BOOST_TEST(exists("flow.2"));
  BOOST_TEST(output("condor_rm -name $(condor_config_val FULL_HOSTNAME) 2") ==
             "All jobs in cluster 2 have been marked for removal\n");
}

BOOST_AUTO_TEST_CASE(nextflow_and_cromwell) {
  write(".command.run", "#!/bin/sh\n");
  write(".command.condor",
        "executable=.command.run\nlog=.command.log\nlog_xml=true\nIwd=.\nrequirements=\n"
        "request_memory=512.0\nrequest_disk=256000.0\nmachine_count=1\nhold=true\nqueue");
  BOOST_TEST(output("condor_submit --terse .command.condor 2>&1").starts_with("1.0 - 1.0\n"));
  BOOST_TEST(
      output("condor_q -nobatch 2>&1 | awk '/^$/ { rows = 0 } rows { print $1, $6 } /^ ID / { rows = 1 }'") ==
      "1.0 H\n");
  BOOST_TEST(holds(output("condor_q 1"), "1 held"));
  BOOST_TEST(run("condor_rm 1").status == 0);
}

BOOST_AUTO_TEST_CASE(batchspawner) {
  intercom line(*this);
  write("home/.keep", "");
  output("condor_submit",
         "Executable = /bin/sh\nRequestMemory = 3000\nRemote_Initialdir = $ENV(HOME)/home\n"
         "ShouldTransferFiles = False\nGetEnv = True\n"
         "Arguments = \"-c 'pwd > ../said; read line < ../told'\"\nQueue 2\n");
  BOOST_TEST(line.said.read_line() == (folder() / "home").string());
  BOOST_TEST(output(R"(condor_q 1 -format "%s, " JobStatus -format "%s" RemoteHost -format "\n" True)") ==
             fmt::format("2, slot1_1@{}1, \n", output("condor_config_val FULL_HOSTNAME")));
  BOOST_TEST(holds(output("condor_q -run"), "slot1_1@"));
}

BOOST_AUTO_TEST_CASE(people) {
  submit("executable = /bin/true\nbatch_name = tides\nhold = true\nqueue 2");
  BOOST_TEST(holds(output("condor_q | tr -s ' '"), " _ _ _ 2 2 1.0-1\n"));
  BOOST_TEST(output("condor_prio -p 5 1 && condor_prio -2 1.1 && condor_q -af JobPrio") == "5\n3\n");
  BOOST_TEST(refused(run("condor_qedit 1.0 Owner '\"root\"'"), "Owner"));
  BOOST_TEST(holds(output("condor_status"), "Unclaimed"));
  BOOST_TEST(output("condor_status -af Cpus Memory PartitionableSlot") == "4 4096 true\n");
  for (const std::string& name :
       split_list(output("troupe --help | awk '/^  [a-z]/ && !/troupe/ { print $1 }'")))
    BOOST_TEST(holds(output("troupe " + name + " --help"), "Example"));
}

BOOST_AUTO_TEST_SUITE_END()
