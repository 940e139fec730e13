#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/glidein/factory.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/classad/json.hpp"
#include "tests/cli/refusal.hpp"
#include "tests/cli/scripted_gateway.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;

BOOST_AUTO_TEST_SUITE(command_lines)

using words = std::vector<std::string>;

/// Points a standard stream somewhere else for a while.
class diverted {
public:
  diverted(std::FILE* stream, const descriptor& to) : stream_(stream), saved_(::dup(::fileno(stream))) {
    std::fflush(stream_);
    ::dup2(to.get(), ::fileno(stream_));
  }
  diverted(const diverted&) = delete;
  diverted& operator=(const diverted&) = delete;
  ~diverted() {
    std::fflush(stream_);
    std::clearerr(stream_);
    ::dup2(saved_.get(), ::fileno(stream_));
  }

private:
  std::FILE* stream_;
  descriptor saved_;
};

/// Runs commands in this process, against a scripted gateway.
struct configured {
  testing::scratch_folder folder;
  testing::scripted_gateway node{folder / "gateway.sock"};

  configured() {
    const auto text =
        fmt::format("LOCAL_DIR = {}\nCOLLECTOR_HOST = cm.example:9700\n", folder.path().string());
    ::setenv("TROUPE_CONFIG", folder.write("config", text).c_str(), 1);
    constexpr auto counts = R"({"idle": 2, "running": 0, "removed": 0, "completed": 0, "held": 1})";
    node.answer("/v1/totals", fmt::format(R"({{"all": {0}, "mine": {0}}})", counts));
  }
  configured(const configured&) = delete;
  configured& operator=(const configured&) = delete;
  ~configured() { ::unsetenv("TROUPE_CONFIG"); }

  int run(const words& line) const {
    const diverted output(stdout, open_file(folder / "out", O_WRONLY | O_CREAT | O_TRUNC));
    const diverted errors(stderr, open_file(folder / "err", O_WRONLY | O_CREAT | O_TRUNC));
    return cli::find_command(line.front())->run(cli::arguments(line).subspan(1));
  }
  std::string output_of(const words& line) const {
    BOOST_TEST(run(line) == 0);
    return folder.read("out");
  }
  auto refuses(const words& line, std::string_view cause) const {
    return testing::is_refused([&] { run(line); }, cause);
  }
  net::query_map query_of(const words& line, const std::string& path = "/v1/jobs") {
    run(line);
    return node.requests(path).back().query;
  }

  /// Each result is "matched, changed, denied".
  void act_with(const std::vector<std::array<int, 3>>& results) {
    words objects;
    for (const auto& [matched, changed, denied] : results) {
      objects.push_back(
          fmt::format(R"({{"matched": {}, "changed": {}, "denied": {}}})", matched, changed, denied));
    }
    node.answer("/v1/jobs/actions", fmt::format(R"({{"results": [{}]}})", fmt::join(objects, ",")));
  }
  bool last_action_is(std::string_view json) {
    return classad::parse_json_ad(node.requests("/v1/jobs/actions").back().body) ==
           classad::parse_json_ad(json);
  }
};

struct with_jobs : configured {
  with_jobs() {
    node.answer("/v1/jobs", R"({"jobs": [{"ClusterId": 5, "ProcId": 0, "JobStatus": 5}], "next": null})");
    node.answer("/v1/history", R"({"next": null, "jobs": [
        {"ClusterId": 4, "ProcId": 0, "Owner": "ann", "CompletionDate": 40},
        {"ClusterId": 3, "ProcId": 0, "Owner": "ann", "CompletionDate": 0, "EnteredCurrentStatus": 30},
        {"ClusterId": 2, "ProcId": 0, "Owner": "bo", "CompletionDate": 20},
        {"ClusterId": 1, "ProcId": 0, "Owner": "ann", "CompletionDate": 10}]})");
  }
};

BOOST_FIXTURE_TEST_CASE(each_command_has_help_with_an_example, configured) {
  for (const cli::command& each : cli::commands()) {
    BOOST_CHECK_THROW(run({std::string(each.name), "--help"}), cli::help_shown);
    BOOST_TEST(folder.read("out").find("Example") != std::string::npos, each.name);
  }
}

BOOST_FIXTURE_TEST_CASE(q_shows_ones_own_jobs_unless_others_are_named, with_jobs) {
  BOOST_TEST(query_of({"q"}).at("owners") == "ann");
  BOOST_TEST(!query_of({"q", "-all"}).contains("owners"));
  BOOST_TEST(!query_of({"q", "-submitter", "bo@lab"}).contains("owners"));
  BOOST_TEST(query_of({"q", "bo"}).at("owners") == "bo");
  BOOST_CHECK(query_of({"condor_q", "5.0", "-af", "A", "-const", "B", "-limit", "3", "06."}) ==
              (net::query_map{{"ids", "5.0,6"}, {"projection", "A"}, {"constraint", "B"}, {"limit", "3"}}));
}

BOOST_FIXTURE_TEST_CASE(q_ends_its_tables_with_totals, with_jobs) {
  BOOST_TEST(output_of({"q", "-nobatch"}).starts_with("\n\n-- Schedd: ap@lab.example : <127.0.0.1:9618> @ "));
  BOOST_TEST(output_of({"q", "-hold"}).ends_with(R"(

Total for query: 1 jobs; 0 completed, 0 removed, 0 idle, 0 running, 1 held, 0 suspended
Total for ann: 3 jobs; 0 completed, 0 removed, 2 idle, 0 running, 1 held, 0 suspended
Total for all users: 3 jobs; 0 completed, 0 removed, 2 idle, 0 running, 1 held, 0 suspended

)"));
  BOOST_TEST(output_of({"q", "-totals"}).find("5.0") == std::string::npos);
  BOOST_TEST(output_of({"q", "5.0", "-af:jr", "JobStatus"}) == "5.0 5\n");
}

BOOST_FIXTURE_TEST_CASE(q_gives_the_time_to_those_who_ask, with_jobs) {
  BOOST_TEST(output_of({"q", "-af", "isInteger(servertime)"}) == "true\n");
}

BOOST_FIXTURE_TEST_CASE(a_named_server_is_the_gateways_to_find_and_only_this_pool_can_be_named, with_jobs) {
  for (const char* name : {"ap@lab.example", "LAB.example", "localhost"})
    BOOST_TEST(run({"q", "-name", name}) == 0);
  for (const char* pool : {"cm.example", "localhost:9700"}) BOOST_TEST(run({"q", "-pool", pool}) == 0);
  BOOST_TEST(!node.requests("/v1/jobs").back().headers.contains("Troupe-Server"));
  BOOST_TEST(run({"q", "-name", "far"}) == 0);
  BOOST_TEST(node.requests("/v1/jobs").back().headers.at("Troupe-Server") == "far");
  BOOST_TEST(refuses({"q", "-name", "far", "-global"}, "-global"));
  BOOST_TEST(refuses({"status", "-pool", "cm.example:1"}, "-pool cm.example:1"));
}

BOOST_FIXTURE_TEST_CASE(flags_without_effect_are_named, with_jobs) {
  BOOST_TEST(refuses({"q", "-reverse-analyze"}, "-reverse-analyze is not supported"));
  BOOST_TEST(refuses({"history", "-file", "old"}, "-file is not supported"));
  BOOST_TEST(refuses({"q", "-nobtach"}, "Did you mean -nobatch?"));
  BOOST_TEST(run({"q", "-debug"}) == 0);
  BOOST_TEST(folder.read("err") == "WARNING: -debug has no effect in Troupe\n");
}

BOOST_FIXTURE_TEST_CASE(a_closed_pipe_is_no_error, with_jobs) {
  std::array<int, 2> ends{};
  BOOST_TEST_REQUIRE(::pipe(ends.data()) == 0);
  ::close(ends[0]);
  const auto list_into_pipe = [&] {
    const diverted output(stdout, descriptor(ends[1]));
    cli::find_command("q")->run({});
  };
  BOOST_CHECK_THROW(list_into_pipe(), cli::output_closed);
}

BOOST_FIXTURE_TEST_CASE(history_ends_at_a_job_that_need_not_be_selected, with_jobs) {
  BOOST_TEST(output_of({"history", "ann", "-since", "2.0", "-af", "ClusterId"}) == "4\n3\n");
  BOOST_TEST(output_of({"history", "-since", "Owner == \"bo\"", "-forwards", "-af", "ClusterId"}) ==
             "3\n4\n");
  BOOST_TEST(output_of({"history", "-completedsince", "10", "-af", "ClusterId"}) == "4\n3\n2\n");
  BOOST_TEST(output_of({"history", "ann", "-scanlimit", "3", "-af", "ClusterId"}) == "4\n3\n");
  BOOST_TEST(output_of({"history", "-since", "4", "-json"}) == "[\n]\n");
}

BOOST_FIXTURE_TEST_CASE(history_limits_count_from_the_chosen_end, with_jobs) {
  BOOST_TEST(output_of({"history", "-match", "2", "-af", "ClusterId"}) == "4\n3\n");
  BOOST_TEST(output_of({"history", "-forwards", "-limit", "2", "-af", "ClusterId"}) == "1\n2\n");
}

BOOST_FIXTURE_TEST_CASE(status_sorts_and_finds_hosts_by_short_name, configured) {
  node.answer("/v1/machines", R"({"machines": [{"Name": "slot1_10@m", "Cpus": 1, "DynamicSlot": true},
      {"Name": "slot1@m", "Cpus": 3}, {"Name": "slot1_2@m", "Cpus": 2, "DynamicSlot": true}]})");
  BOOST_TEST(output_of({"status", "-af", "Cpus"}) == "3\n2\n1\n");
  BOOST_TEST(output_of({"status", "-sort", "Cpus", "-limit", "2", "-af", "Cpus"}) == "1\n2\n");
  BOOST_TEST(output_of({"status", "-compact", "-af", "Name"}) == "slot1@m\n");
  BOOST_TEST(query_of({"status", "-schedd"}, "/v1/machines").at("type") == "schedd");
  const auto named = classad::parse_expr(query_of({"status", "m"}, "/v1/machines").at("constraint"));
  BOOST_TEST(evaluate(named, {{"Name", "slot1@m.lab"}, {"Machine", "m.lab"}}).is_true());
  BOOST_TEST(!evaluate(named, {{"Name", "slot1@mm.lab"}, {"Machine", "mm.lab"}}).is_true());
}

BOOST_FIXTURE_TEST_CASE(an_action_reports_each_job_and_succeeds_if_any_changed, configured) {
  act_with({{1, 1, 0}, {0, 0, 0}, {1, 0, 1}, {1, 0, 0}});
  BOOST_TEST(output_of({"condor_release", "1.0", "1.1", "1.2", "1.3", "1.0"}) == "Job 1.0 released\n");
  BOOST_TEST(folder.read("err") ==
             "Job 1.1 not found\nPermission denied to release job 1.2\nJob 1.3 not held to be released\n");
}

BOOST_FIXTURE_TEST_CASE(an_action_reports_a_group_in_one_line, configured) {
  act_with({{3, 3, 0}});
  BOOST_TEST(output_of({"rm", "7"}) == "All jobs in cluster 7 have been marked for removal\n");
  BOOST_TEST(output_of({"hold", "bo"}) == "All jobs of user \"bo\" have been held\n");
  BOOST_TEST(output_of({"rm", "-forcex", "-all"}) ==
             "All jobs have been removed locally (remote state unknown)\n");
  BOOST_TEST(last_action_is(R"({"action": "force_remove", "select": [{}]})"));
  run({"hold", "7.1", "-c", "A > 1", "-reason", "say \"why\"", "-subcode", "4"});
  BOOST_TEST(last_action_is(R"({"action": "hold", "select": [{"id": "7.1", "constraint": "A > 1"}],
                                "reason": "say \"why\"", "subcode": 4})"));
}

BOOST_FIXTURE_TEST_CASE(an_action_that_finds_nothing_fails, configured) {
  act_with({{0, 0, 0}});
  for (const words& line : {words{"rm", "9.0"}, {"hold", "9"}, {"prio", "+1", "9"}, {"qedit", "9", "A=1"}}) {
    BOOST_TEST(run(line) == 1, line.front());
    BOOST_TEST(folder.read("out") == "");
  }
}

BOOST_FIXTURE_TEST_CASE(a_slip_never_selects_every_job, configured) {
  BOOST_TEST(refuses({"rm"}, "did not specify any jobs"));
  BOOST_TEST(refuses({"rm", ""}, "not a job's id"));
  BOOST_TEST(refuses({"rm", "1.2.3"}, "not a job's id"));
  BOOST_TEST(refuses({"rm", "4294967297"}, "not a job's id"));
  BOOST_TEST(refuses({"rm", "-constraint", ""}, "-constraint"));
  BOOST_TEST(refuses({"rm", "-all", "3"}, "-all cannot"));
  BOOST_TEST(refuses({"prio", "+1"}, "name jobs"));
  BOOST_TEST(refuses({"qedit", "-jobids", "", "A=1"}, "at least one id"));
  BOOST_TEST(node.requests("/v1/jobs/actions").empty());
}

BOOST_FIXTURE_TEST_CASE(an_empty_name_never_stands_for_something_else, configured) {
  for (const words& line : {words{"off", ""},
                            {"drain", "-name", ""},
                            {"token", "--revoke", ""},
                            {"token", "--revoke-user", ""},
                            {"nodes", "--revoke", ""},
                            {"move", "--all", "--to", ""},
                            {"move", "--all", "--from", ""}}) {
    BOOST_TEST(refuses(line, "empty"));
  }
}

BOOST_FIXTURE_TEST_CASE(an_order_goes_only_to_nodes_that_meet_every_constraint, configured) {
  node.answer("/v1/ads", R"({"machines": []})");
  BOOST_TEST(refuses({"off", "-constraint", "A", "-constraint", "B", "-all"}, "no node fits"));
  const auto asked = classad::parse_expr(node.requests("/v1/ads").at(0).query.at("constraint"));
  BOOST_TEST(evaluate(asked, {{"A", true}, {"B", true}}).is_true());
  BOOST_TEST(!evaluate(asked, {{"A", false}, {"B", true}}).is_true());
  BOOST_TEST(!evaluate(asked, {{"A", true}, {"B", false}}).is_true());
}

BOOST_FIXTURE_TEST_CASE(q_names_the_universe_of_an_idle_grid_job, configured) {
  node.answer("/v1/jobs", R"({"jobs": [{"ClusterId": 5, "ProcId": 0, "JobUniverse": 9}], "next": null})");
  BOOST_TEST(output_of({"q", "-idle"}).find(" grid ") != std::string::npos);
}

BOOST_FIXTURE_TEST_CASE(prio_sets_or_adjusts, configured) {
  act_with({{1, 1, 0}});
  BOOST_TEST(output_of({"prio", "-p", "-3", "2.0"}) == "");
  BOOST_TEST(
      last_action_is(R"({"action": "edit", "select": [{"id": "2.0"}], "attributes": {"JobPrio": -3}})"));
  run({"prio", "-5", "-a"});
  BOOST_TEST(last_action_is(R"({"action": "adjust_priority", "select": [{}], "by": -5})"));
}

BOOST_FIXTURE_TEST_CASE(qedit_reads_all_its_forms, configured) {
  act_with({{2, 2, 0}});
  const auto file = folder.write("edits", "C = \"x\"\r\n");
  BOOST_TEST(output_of({"qedit", "bo", "-constraint", "D", "B", "-1", "A = 2", "-edits", file}) ==
             "Set attribute \"A\" for 2 matching jobs.\nSet attribute \"B\" for 2 matching jobs.\n"
             "Set attribute \"C\" for 2 matching jobs.\n");
  BOOST_TEST(last_action_is(R"({"action": "edit", "select": [{"owner": "bo", "constraint": "D"}],
                                "attributes": {"A": 2, "B": -1, "C": "x"}})"));
  BOOST_TEST(refuses({"qedit", "1", "A"}, "A needs a value"));
  BOOST_TEST(refuses({"qedit", "1", "A-B=1"}, "cannot be an attribute's name"));
}

BOOST_FIXTURE_TEST_CASE(token_prints_the_token_alone, configured) {
  node.answer("/v1/tokens", R"({"token": "abc", "expires": 9, "url": "http://127.0.0.1:80"})", 201);
  BOOST_TEST(output_of({"token", "--lifetime", "60"}) == "abc\n");
  BOOST_TEST(folder.read("err") == "");
  BOOST_TEST(classad::parse_json_ad(node.requests("/v1/tokens").at(0).body).integer("lifetime").value_or(0) ==
             60);
}

BOOST_FIXTURE_TEST_CASE(no_glidein_is_wanted_for_a_job_that_awaits_its_turn, configured) {
  std::filesystem::permissions(folder.write("squeue", "#!/bin/sh\n"), std::filesystem::perms::owner_all);
  node.answer("/v1/node", R"({"id": "n"})");
  node.answer("/v1/invitations", R"({"code": "c"})");
  node.answer("/v1/invitations/cancel", "{}");
  node.answer("/v1/machines", R"({"machines": []})");
  node.answer("/v1/jobs", R"({"jobs": [], "next": null})");
  cli::client gateway({.socket = folder / "gateway.sock"});
  gateway.node();
  cli::glidein::factory glideins(gateway, {.memory_mib = 1024, .seconds = 600}, 1, folder.path());

  const std::string path = std::getenv("PATH");
  ::setenv("PATH", folder.path().c_str(), 1);
  BOOST_CHECK_NO_THROW(glideins.tend());
  ::setenv("PATH", path.c_str(), 1);

  const auto counted = classad::parse_expr(node.requests("/v1/jobs").at(0).query.at("constraint"));
  BOOST_TEST(evaluate(counted, {{"JobStatus", 1}, {"JobUniverse", 5}}).is_true());
  BOOST_TEST(!evaluate(counted, {{"JobStatus", 1}, {"JobUniverse", 5}, {"AwaitsTurn", true}}).is_true());
}

BOOST_FIXTURE_TEST_CASE(stop_says_when_no_node_runs, configured) {
  std::filesystem::remove(folder / "gateway.sock");
  BOOST_TEST(output_of({"stop"}).starts_with("No node is running"));
}

BOOST_AUTO_TEST_SUITE_END()
