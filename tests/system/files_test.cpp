// Where a job's files come from and where they go.
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(files)

BOOST_AUTO_TEST_CASE(the_mode_and_the_domain_decide_where_a_job_runs) {
  pool site;
  const auto runs_in_place = [&](pool& where, const std::string& mode) {
    run_job(where, "output = where\nshould_transfer_files = " + mode, "pwd");
    return where.read("where") == where.folder().string() + "\n";
  };
  BOOST_TEST(runs_in_place(site, "NO"));
  BOOST_TEST(runs_in_place(site, "IF_NEEDED"));
  BOOST_TEST(!runs_in_place(site, "YES"));

  pool apart({.knobs = "STARTD.FILESYSTEM_DOMAIN = elsewhere.example"});
  const std::string stranded = apart.submit("executable = /bin/true\nshould_transfer_files = NO");
  BOOST_TEST(!runs_in_place(apart, "IF_NEEDED"));
  BOOST_TEST(apart.attribute(stranded, "JobStatus") == "1");
}

BOOST_AUTO_TEST_CASE(folders_and_remaps_with_spaces_in_their_names) {
  pool site;
  site.write("field trip/soil samples/deep/core 1", "clay\n");
  site.write("field trip/tools/sieve", "#!/bin/sh\ntr a-z A-Z\n");
  site.write("field trip/the notes", "wet\n");
  site.write("field trip/filed away/older", "kept\n");
  run_job(site, R"(initialdir = field trip
                   should_transfer_files = YES
                   transfer_input_files = soil samples, tools/
                   input = the notes
                   output = what it said
                   transfer_output_files = lab report, plots
                   transfer_output_remaps = "lab report = filed away/report 1")",
          R"(set -e; cat; ./sieve < 'soil samples/deep/core 1' > 'lab report'
             mkdir -p plots/empty; echo dots > 'plots/a b'; echo junk > unlisted)");
  BOOST_TEST(site.read("field trip/what it said") == "wet\n");
  BOOST_TEST(site.read("field trip/filed away/report 1") == "CLAY\n");
  BOOST_TEST(site.output("cd field*; find filed* plots | sort; ls -A") ==
             "filed away\nfiled away/older\nfiled away/report 1\nplots\nplots/a b\nplots/empty\n"
             "filed away\nplots\nsoil samples\nthe notes\ntools\nwhat it said\n");
}

BOOST_AUTO_TEST_CASE(without_a_list_new_and_changed_files_come_back) {
  pool site;
  site.write("in/changed", "one\n");
  site.write("in/untouched", "same\n");
  run_job(site, "should_transfer_files = YES\ntransfer_input_files = in/changed, in/untouched,",
          "echo two >> changed; : > empty; mkdir folder; echo x > folder/inner");
  BOOST_TEST(site.output("ls -A") == "changed\nempty\nin\nscript1.sh\n");
  BOOST_TEST(site.read("changed") == "one\ntwo\n");
  BOOST_TEST(site.read("in/changed") == "one\n");
}

BOOST_AUTO_TEST_CASE(a_file_of_many_chunks_is_whole_when_the_job_is_reported_done) {
  pool site;
  site.output("seq 900000 > numbers");
  const std::string job =
      run_job(site, "should_transfer_files = YES\ntransfer_input_files = numbers\noutput = printed",
              "cp numbers copied; cat numbers");
  const std::string numbers = site.read("numbers");
  BOOST_TEST((site.read("copied") == numbers));
  BOOST_TEST((site.read("printed") == numbers));
  BOOST_TEST(std::stod(site.attribute(job, "BytesSent")) == 2.0 * static_cast<double>(numbers.size()));
}

BOOST_AUTO_TEST_CASE(output_and_error_may_be_one_file) {
  pool site;
  for (const std::string way :
       {"error = both", "error = ./both", "error = both\nshould_transfer_files = YES",
        "error = ./both\nshould_transfer_files = YES",
        "error = both\nshould_transfer_files = YES\nstream_output = true\nstream_error = true"}) {
    BOOST_TEST_CONTEXT(way) {
      site.write("both", "left by an earlier and more talkative run\n");
      run_job(site, "output = both\n" + way, "echo one; echo two >&2; echo three");
      BOOST_TEST(site.read("both") == "one\ntwo\nthree\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(streamed_output_arrives_while_the_job_runs_and_as_it_is_removed) {
  pool site;
  const intercom line(site);
  site.write("live.out", "");
  const std::string job = site.submit(
      "should_transfer_files = YES\ngetenv = HOME\noutput = live.out\nerror = live.err\n"
      "stream_output = true\nstream_error = true",
      "trap 'echo farewell; echo unfinished >&2; exit' TERM; echo hello; read line < $HOME/told");
  await_in_folder(site.folder(), [&] { return site.read("live.out") == "hello\n"; });
  site.output("condor_rm " + job);
  site.await("removed", job);
  BOOST_TEST(site.read("live.out") == "hello\nfarewell\n");
  BOOST_TEST(site.read("live.err") == "unfinished\n");
}

BOOST_AUTO_TEST_CASE(a_missing_output_holds_the_job_and_replaces_no_other) {
  pool site;
  site.write("made", "from last week\n");
  const std::string job =
      site.submit("should_transfer_files = YES\ntransfer_output_files = made, forgotten\nerror = why",
                  "echo new > made; echo 'out of ideas' >&2");
  BOOST_TEST(holds(site.await_end(job).reason, "forgotten"));
  BOOST_TEST(site.attribute(job, "HoldReasonCode") == "12");
  BOOST_TEST(site.read("made") == "from last week\n");
  BOOST_TEST(site.read("why") == "out of ideas\n");
  BOOST_TEST(site.output("ls -A") == "made\nscript1.sh\nwhy\n");
}

BOOST_AUTO_TEST_CASE(missing_folders_and_files_are_named_and_nothing_is_queued) {
  pool site;
  site.write("run0/.keep", "");
  for (const std::string command : {"output = run$(Process)/out", "error = run$(Process)/err",
                                    "log = run$(Process)/log", "initialdir = run$(Process)",
                                    "input = run$(Process)/.keep", "transfer_input_files = run$(Process)"}) {
    BOOST_TEST_CONTEXT(command) {
      const outcome result = site.run("condor_submit", "executable = /bin/true\n" + command + "\nqueue 2\n");
      BOOST_TEST(refused(result, "run1"));
      BOOST_TEST(!holds(result.out, "submitted to cluster"));
    }
  }
  BOOST_TEST(site.output("condor_q -af ClusterId; condor_history -af ClusterId") == "");
}

BOOST_AUTO_TEST_CASE(each_failure_to_start_has_its_hold_code) {
  struct failure {
    std::string commands;
    std::string code_and_subcode;
  };
  const std::string program = "executable = /bin/true\n";
  const std::string transfer = "should_transfer_files = YES\n";
  pool site;
  for (const auto& [commands, codes] : std::vector<failure>{
           {"executable = gone/tool", "6 2"},
           {program + "output = gone/out", "7 2"},
           {program + "input = gone/tool", "8 2"},
           {program + transfer + "output = gone/out\nstream_output = true", "9 2"},
           {program + transfer + "output = gone/out", "12 2"},
           {program + transfer + "transfer_input_files = gone/tool", "13 2"},
           {program + "initialdir = gone", "14 2"},
       }) {
    BOOST_TEST_CONTEXT(commands) {
      site.write("gone/tool", "#!/bin/sh\n");
      const std::string job = site.submit(commands + "\nhold = true");
      BOOST_TEST(site.attribute(job, "HoldReasonCode") == "15");
      site.output("rm -r gone; condor_release " + job);
      BOOST_TEST(holds(site.await_end(job).reason, "gone"));
      BOOST_TEST(site.output("condor_q " + job + " -af HoldReasonCode HoldReasonSubCode") == codes + "\n");

      site.write("gone/tool", "#!/bin/sh\n");
      site.output("condor_release " + job);
      BOOST_TEST(site.await("terminated", job).exit_code.value_or(-1) == 0);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
