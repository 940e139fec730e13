#include <fmt/format.h>

#include <cstdlib>

#include "runtime/submit/support.hpp"
#include "tests/runtime/submit/submit_fixture.hpp"

using namespace troupe;
using testing::submit_fixture;
using testing::words;

BOOST_FIXTURE_TEST_SUITE(submit_commands, submit_fixture)

/// Whether a roomy slot with these further attributes meets the job's requirements.
bool fits(const classad::ad& job, const std::string& changes = "") {
  const config::settings here = config::settings::from_text("");
  classad::ad slot = classad::parse_ad("[Cpus = 8; Memory = 4096; Disk = 99999999; HasFileTransfer = true]");
  slot.set("Arch", here.string("ARCH"));
  slot.set("OpSys", here.string("OPSYS"));
  slot.update(classad::parse_ad("[" + changes + "]"));
  return accepts(job, slot);
}

BOOST_AUTO_TEST_CASE(sizes_take_units_and_round_up) {
  BOOST_TEST(value(job("request_memory = 1.5 gb"), "RequestMemory") == "1536");
  BOOST_TEST(value(job("RequestMemory = 512.0"), "RequestMemory") == "512");
  BOOST_TEST(value(job("request_memory = 1025K"), "RequestMemory") == "2");
  BOOST_TEST(value(job("request_disk = .5T"), "RequestDisk") == "536870912");
  BOOST_TEST(value(job("request_memory = max({1, 9})"), "RequestMemory") == "9");
  BOOST_TEST(value(job("request_memory = 1G, 2G"), "RequestMemory + RetryRequestMemory[0]") == "3072");
  BOOST_TEST(says(refusal("request_memory = 1,5GB\nqueue"), "without commas"));
  BOOST_TEST(says(refusal("request_disk = 99999999999T\nqueue"), "no size"));
  configuration = "SUBMIT_REQUEST_MISSING_UNITS = error";
  BOOST_TEST(says(refusal("request_disk = 20\nqueue"), "give a unit"));
}

BOOST_AUTO_TEST_CASE(requests_become_requirements) {
  BOOST_TEST(fits(job("")));
  BOOST_TEST(!fits(job(""), "OpSys = \"WINDOWS\""));
  BOOST_TEST(fits(job("requirements = OpSysName == \"W\""), "OpSys = \"WINDOWS\"; OpSysName = \"W\""));
  BOOST_TEST(!fits(job("requirements = false || true\nrequest_cpus = 9")));
  BOOST_TEST(!fits(job("+RequestMemory = 5000")));
  BOOST_TEST(!fits(job("request_licences = 2"), "Licences = 1"));
  BOOST_TEST(fits(job("request_licences = 2"), "Licences = 2"));
  BOOST_TEST(fits(job("+N = 0\nrequest_gpus = N")));
  BOOST_TEST(fits(job("request_cpus = min({16, TARGET.Cpus})")));
}

BOOST_AUTO_TEST_CASE(gpu_limits_select_devices) {
  const classad::ad gpu = job("request_gpus = 1\ngpus_minimum_memory = 8G\ngpus_minimum_runtime = 11.2");
  const auto with = [](const char* device) {
    return fmt::format("GPUs = 1; AvailableGPUs = {{[{}]}}", device);
  };
  BOOST_TEST(fits(gpu, with("GlobalMemoryMb = 8192; MaxSupportedVersion = 11020")));
  BOOST_TEST(!fits(gpu, with("GlobalMemoryMb = 8191; MaxSupportedVersion = 11020")));
  BOOST_TEST(!fits(gpu, with("GlobalMemoryMb = 8192; MaxSupportedVersion = 11010")));
}

BOOST_AUTO_TEST_CASE(the_transfer_mode_decides_where_a_job_can_run) {
  configuration = "FILESYSTEM_DOMAIN = lab";
  const std::string shared_only = "HasFileTransfer = false; FileSystemDomain = \"lab\"";
  BOOST_TEST((fits(job("")) && fits(job(""), shared_only)));
  BOOST_TEST(!fits(job("ShouldTransferFiles = False")));
  BOOST_TEST(fits(job("ShouldTransferFiles = False"), shared_only));
  const std::string owned = "ShouldTransferFiles = False\n+User = \"ada@lab\"";
  BOOST_TEST(fits(job(owned), shared_only + "; UidDomain = \"LAB\""));
  BOOST_TEST(!fits(job(owned), shared_only + "; UidDomain = \"other\""));
  BOOST_TEST(!fits(job("when_to_transfer_output = on_exit_or_evict"), shared_only));
  BOOST_TEST(says(refusal("should_transfer_files = no\ntransfer_output_files = a\nqueue"), "contradicts"));
  BOOST_TEST(value(job("transfer_output_files = \"\""), "TransferOutput") == "\"\"");
  BOOST_TEST(value(job("transfer_input_files = ,"), "TransferInput") == "undefined");
}

BOOST_AUTO_TEST_CASE(paths_start_from_the_right_folder) {
  folder.write("work/data/a", std::string(3 << 20, 'x'));
  const classad::ad inside = job("initialdir = work\nlog = l\noutput = o\ntransfer_input_files = data, ");
  BOOST_TEST(inside.string("Cmd").value() == (folder / "run.sh").string());
  BOOST_TEST(inside.string("UserLog").value() == (folder / "work/l").string());
  BOOST_TEST(value(inside, "strcat(Out, TransferInput, TransferInputSizeMB)") == "\"odata4\"");
  BOOST_TEST(says(refusal("initialdir = run.sh\nqueue"), "Not a directory"));
}

BOOST_AUTO_TEST_CASE(the_executable_is_checked_if_it_is_sent) {
  folder.write("dos.sh", "#!/bin/sh\r\n");
  BOOST_TEST(says(refusal("executable = python3\nqueue"), "PATH is not searched"));
  BOOST_TEST(says(refusal("executable = $(e)\nqueue e in run.sh dos.sh"), "CRLF"));
  BOOST_TEST(value(job("executable = python3\ntransfer_executable = false"), "Cmd") == "\"python3\"");
  BOOST_TEST(warnings("executable = run.$$(OpSys)\nqueue") == "");
  file.allow_crlf_script = true;
  BOOST_TEST(says(warnings("executable = dos.sh\nqueue"), "CRLF"));
}

BOOST_AUTO_TEST_CASE(shell_takes_a_command_line) {
  BOOST_TEST(arguments("executable =\nshell = echo 'a  b' \"$HOME\"\nqueue").at(0) ==
             "-c|echo 'a  b' \"$HOME\"");
}

BOOST_AUTO_TEST_CASE(getenv_takes_patterns_and_yields_to_environment) {
  for (const char* name : {"TROUPE_T_A", "TROUPE_T_B", "TROUPE_T_KEY"}) ::setenv(name, "it's x", 1);
  words entries = submit::environment_of(job("getenv = troupe_t_*, !*KEY\nenvironment = TROUPE_T_B=mine"));
  std::ranges::sort(entries);
  BOOST_TEST(entries == (words{"TROUPE_T_A=it's x", "TROUPE_T_B=mine"}), boost::test_tools::per_element());
  configuration = "SUBMIT_ALLOW_GETENV = false";
  BOOST_TEST(says(refusal("getenv = True\nqueue"), "SUBMIT_ALLOW_GETENV"));
}

BOOST_AUTO_TEST_CASE(retries_stop_for_any_of_their_reasons) {
  classad::ad retried = job("retry_until = 7\non_exit_remove = Enough ? true : false\n+Enough = false");
  const auto stops = [&retried](int code, int completions) {
    retried.update({{"ExitCode", code}, {"NumJobCompletions", completions}});
    return retried.boolean("OnExitRemove").value();
  };
  BOOST_TEST((stops(0, 1) && stops(7, 1) && stops(1, 3) && !stops(1, 2)));
  retried.set("Enough", true);
  BOOST_TEST(stops(1, 1));
}

BOOST_AUTO_TEST_CASE(names_are_made_regular) {
  BOOST_TEST(value(job("accounting_group = bio"), "AccountingGroup") == "\"bio.ada\"");
  BOOST_TEST(value(job("nice_user = true"), "AccountingGroup") == "\"nice-user.ada\"");
  BOOST_TEST(value(job("concurrency_limits = Z:2.5, db.A"), "ConcurrencyLimits") == "\"db.a,z:2.5\"");
  BOOST_TEST(value(job("kill_sig = 2\nhold_kill_sig = usr1"), "strcat(KillSig, HoldKillSig)") ==
             "\"SIGINTSIGUSR1\"");
  BOOST_TEST(says(refusal("kill_sig = SIGNAL\nqueue"), "no such signal"));
}

BOOST_AUTO_TEST_CASE(the_site_adds_defaults_overrides_and_templates) {
  configuration =
      "JobPrio = 3\nJobBatchName = \"site\"\nSUBMIT_ATTRS = JobPrio +JobBatchName\nAPPEND_RANK = 10\n"
      "APPEND_REQUIREMENTS = Up\nSUBMIT_TEMPLATE_NAMES = Big\nSUBMIT_TEMPLATE_Big = request_cpus = $(1)";
  const std::string both = "strcat(JobPrio, JobBatchName)";
  BOOST_TEST(value(job(""), both) == "\"3site\"");
  BOOST_TEST(value(job("priority = 5\nbatch_name = mine"), both) == "\"5site\"");
  BOOST_TEST(value(job("+JobBatchName = \"mine\""), both) == "\"3mine\"");
  BOOST_TEST(value(job("rank = 2\nuse template : big(6)"), "Rank + RequestCpus") == "18");
  BOOST_TEST((!fits(job("")) && fits(job(""), "Up = true")));
}

BOOST_AUTO_TEST_CASE(attributes_see_later_macros_and_may_be_empty) {
  const classad::ad dask =
      job("output = w-$F(MY.JobId)\nMY.JobId = \"$(ClusterId).$(ProcId)\"\n+projectname =\n"
          "MY.Bytes = 8000000000\nRequestMemory = floor(MY.Bytes / 1048576)\nrequirements =");
  BOOST_TEST(value(dask, "strcat(Out, isUndefined(projectname), RequestMemory)") == "\"w-42.0true7629\"");
}

BOOST_AUTO_TEST_CASE(typos_get_the_nearest_name) {
  BOOST_TEST(
      warnings("ouptut = o\nqueue") ==
      "job.sub, line 2: 'ouptut' is no submit command, and no $(ouptut) uses it. Did you mean 'output'?");
  BOOST_TEST(says(warnings("request_memroy = 100\nqueue"), "request_memory"));
  BOOST_TEST(says(refusal("request_memroy = 2GB\nqueue"), "Did you mean 'request_memory'"));
  BOOST_TEST(says(warnings("request_cpu = 2\nqueue"), "request_cpus"));
  BOOST_TEST(says(warnings("output = $(proccess)\nqueue"), "Did you mean $(Process)"));
  BOOST_TEST(says(refusal("qeueue 3"), "Did you mean 'queue'"));
  BOOST_TEST(
      warnings("outputs = o\nlogs = l\nif false\nerror = $Fn(logs)\nendif\noutput = $(outputs)\nqueue") ==
      "");
  file.bytes = "exectuable = run.sh\nqueue";
  BOOST_TEST(says(refusal_of([this] { submit::expand(file, ada(), config::settings::from_text("")); }),
                  "Is 'exectuable' meant to be 'executable'"));
}

BOOST_AUTO_TEST_CASE(what_an_editor_left_is_named) {
  BOOST_TEST(says(refusal("+Site = \u201cx\u201d\nqueue"), "typographic"));
  BOOST_TEST(says(refusal("environment = \u201cA=1\u201d\nqueue"), "typographic"));
  BOOST_TEST(says(refusal("request_memory = 2\u00a0GB\nqueue"), "no-break"));
  BOOST_TEST(says(refusal("hold = true # for now\nqueue"), "comment"));
  BOOST_TEST(says(warnings("log = l # the log\nqueue"), "comment"));
}

BOOST_AUTO_TEST_CASE(idle_commands_get_one_warning_and_harmless_ones_none) {
  BOOST_TEST(warnings("log_xml = $(w)\nqueue w in false true true") ==
             "log_xml has no effect: the log is in the classic text form");
  BOOST_TEST(warnings("machine_count = 1\ncopy_to_spool = true\nkeep_claim_idle = 30\nnotification = never\n"
                      "log_xml = false\nmax_idle = 5\nqueue") == "");
  BOOST_TEST(says(warnings("transfer_checkpoint_files = a\nqueue 2"), "without checkpoint_exit_code"));
  BOOST_TEST(says(warnings("universe = grid\ngrid_resource = batch slurm\nrank = Mips\nqueue"), "no effect"));
}

BOOST_AUTO_TEST_CASE(what_troupe_cannot_do_expands_and_is_named) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"docker_image = a\ndocker_network_type = bridge", "host or none"},
      {"docker_image = a\ncontainer_service_names = b\nb_container_port = 1", "ports"},
      {"universe = grid\ngrid_resource = batch slurm\n+SingularityImage = \"a\"", "grid universe"},
      {"checkpoint_destination = s3://a", "checkpoints at a URL"},
      {"x509userproxy = p", "credentials"},
      {"use_oauth_services = box", "credentials"},
      {"universe = parallel\nmachine_count = 2", "parallel universe"},
      {"universe = grid\ngrid_resource = batch lsf", "LSF"},
      {"universe = grid\ngrid_resource = EC2 https://a/\nec2_access_key_id = k", "jobs to EC2"},
      {"universe = grid\ngrid_resource = arc a", "ARC"},
      {"universe = grid\ngrid_resource = gt5 a/jobmanager", "GRAM"},
      {"universe = grid\ngrid_resource = cream a", "CREAM"},
      {"universe = grid\ngrid_resource = batch slurm ada@a", "SSH"},
      {"universe = grid\ngrid_resource = slurp", "no grid type 'slurp'"},
      {"universe = grid\ngrid_resource = troupe a:1", "one URL"},
      {"universe = grid\ngrid_resource = batch slurm\nbatch_queue = a@b", "cluster"},
      {"universe = grid\ngrid_resource = batch slurm\nbatch_extra_submit_args = -c 2 --arr=1-3", "--arr=1-3"},
      {"universe = grid\ngrid_resource = batch slurm\nbatch_extra_submit_args = --comment='a", "quote"},
      {"transfer_input_files = a, box+https://b/c", "credentials"},
      {"transfer_output_remaps = \"a = b; c = file://d/e\"", "file:///"},
      {"output = https://d/e\nstream_output = true", "streamed"},
      {"universe = grid\ngrid_resource = batch slurm\noutput = https://d/e", "grid job"},
      {"universe = grid\ngrid_resource = batch slurm\ncheckpoint_exit_code = 85", "grid job"},
      {"transfer_input_files = https://u:secret@d/?q", "https://d/ in"},
      {"transfer_input_files = https://u:se/cret@d/", "https://d/ in"},
      {"output_destination = results", "must be a URL"},
      {"cron_minute = 0", "cron_minute"},
      {"want_job_networking = false", "want_job_networking"}};
  for (const auto& [commands, name] : cases)
    BOOST_TEST(says(submit::unsupported(job(commands)).value_or(""), name));
  for (const char* commands :
       {"universe = grid\ngrid_resource = Batch  SLURM",
        "universe = grid\ngrid_resource = troupe https://a:1/", "universe = local",
        "transfer_input_files = a, HTTPS://b/c", "universe = scheduler", "+WantDocker = false",
        "+SingularityImage =", "arguments = https://a", "use_x509userproxy = false"}) {
    BOOST_TEST(submit::unsupported(job(commands)).value_or("") == "");
  }
  BOOST_TEST(submit::unsupported(expand("input = $(i)\nqueue i in a file://b/c").jobs[1]).has_value());
}

BOOST_AUTO_TEST_SUITE_END()
