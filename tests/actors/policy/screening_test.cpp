#include "actors/queue/policy/site_policy.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "tests/actors/servers/two_servers.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(screening)

std::string with_transform(std::string_view rules) {
  return fmt::format(
      "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\n{}\n@end\nSTART = false\nSITE = north\n", rules);
}

/// The ad after the rules, as sorted text.
std::string transformed(std::string_view rules, std::string_view ad) {
  const actors::queue::site_policy site(config::settings::from_text(with_transform(rules)));
  classad::ad job = classad::parse_ad(ad);
  submit::footprint touched;
  site.transforms.at(0).apply(job, 1000, touched);
  std::set<std::string> lines;
  for (const auto& [name, content] : job) lines.insert(name.text() + '=' + to_string(content));
  return fmt::to_string(fmt::join(lines, "; "));
}

std::string fault_at_start(const std::string& knobs) {
  try {
    const actors::queue::site_policy site(config::settings::from_text(knobs));
  } catch (const input_error& fault) {
    return fault.what();
  }
  return "(accepted)";
}

BOOST_AUTO_TEST_CASE(each_statement) {
  const std::string_view cases[][3]{
      {"SET A B + 1\nset C = \"x\"\nNAME any\nTRANSFORM", "B = 1", R"(A=B + 1; B=1; C="x")"},
      {"DEFAULT A 5\nDEFAULT B 5\nDEFAULT C 5", "A = 1\nB = undefined", "A=1; B=5; C=5"},
      {"EVALSET A A * 2 + time()", "A = 2", "A=1004"},
      {"EVALMACRO n A + 1\nn = $(n)0\nSET B $(n)\nn = 0", "A = 2", "A=2; B=30"},
      {"COPY A B\nRENAME C D\nDELETE E\nCOPY F G", "A = 1\nC = 2\nE = 3", "A=1; B=1; D=2"},
      {"COPY /^req(.+)/ Old\\1\nRENAME /X$/ Y\nDELETE /^Z|Owner/", "ReqA = 1\nAX = 2\nZ1 = 3\nOwner = 4",
       "OldA=1; Owner=4; ReqA=1; Y=2"},
      {"SET A 2\nREQUIREMENTS A == 1", "A = 1", "A=2"},
      {"REQUIREMENTS Site == \"$(SITE)\"\nSET A 1", "Site = \"south\"", R"(Site="south")"},
      {"if defined MY.A\nSET B 1\nelif $(MY.C:false)\nSET B 2\nelse\nSET B 3\nendif", "C = true",
       "B=2; C=true"},
      {"SET B $INT(MY.A)\nSET D \"$STRING(MY.C)\"", "A = E * 2\nC = strcat(E)\nE = 4",
       R"(A=E * 2; B=8; C=strcat(E); D="4"; E=4)"},
      {"SET A X && $(MY.A)", "A = Y || true", "A=X && (Y || true)"},
      {"SET B \"$(MY.A)\"", "A = \"$(SITE)\"", R"x(A="$(SITE)"; B="$(SITE)")x"},
  };
  for (const auto& [rules, before, after] : cases) BOOST_TEST(transformed(rules, before) == after);
}

BOOST_AUTO_TEST_CASE(what_is_not_supported_is_refused_with_its_place) {
  for (const char* rules :
       {"[ set_A = 1; ]", "TRANSFORM 2", "UNIVERSE vanilla", "include : /etc/x", "+A = 1", "SET A (",
        "SET 1 1", "SET Owner \"x\"", "RENAME A ProcId", "DELETE /(/", "COPY A", "if true\nSET A 1", "endif",
        "if A > 1\nendif", "if false\nSTE A 1\nendif", "REQUIREMENTS = true", "SET A $ENV(HOME)"}) {
    const std::string fault = fault_at_start(with_transform(rules));
    BOOST_TEST(fault.starts_with("<Text>, line 2: JOB_TRANSFORM_T"), rules << ": " << fault);
  }
  for (const char* knob :
       {"SUBMIT_REQUIREMENT_NAMES = Typo", "SYSTEM_PERIODIC_HOLD = 1 +", "MAX_JOBS_PER_OWNER = many",
        "PROTECTED_JOB_ATTRS = a.b", "MAIL = mail", "SYSTEM_PERIODIC_HOLD = userMap(\"m\", Owner) == \"x\"",
        "SCHEDD_CLASSAD_USER_MAP_NAMES = Typo"}) {
    BOOST_TEST(fault_at_start(knob).starts_with(fmt::format("<Text>, line 1: {}", knob)),
               fault_at_start(knob));
  }
}

BOOST_AUTO_TEST_CASE(a_cluster_comes_out_as_its_jobs_would_one_by_one) {
  for (const char* rules :
       {"REQUIREMENTS Size > 1\nSET Big true\nDELETE Shared", "EVALSET Twice Indirect * 2", "SET Size 0",
        "DEFAULT Size 9", "RENAME /^(Size|Shared)$/ Old\\1", "SET Label \"$(MY.Size:none)\""}) {
    pool site(with_transform(rules));
    const std::string lines = "+Shared = 1\n+Indirect = Size\n+Size = $(n)\nqueue n in ";
    site.submit(lines + "2 1 2 undefined 3");
    for (const char* size : {"2", "1", "2", "undefined", "3"}) site.submit(lines + size);
    const std::vector<classad::ad> rows = site.queue();
    for (std::size_t proc = 0; proc < 5; ++proc) {
      for (const char* name : {"Size", "Shared", "Big", "Twice", "OldSize", "OldShared", "Label"})
        BOOST_TEST((rows[proc].evaluate(name) == rows[5 + proc].evaluate(name)), rules << proc << name);
    }
  }
}

BOOST_AUTO_TEST_CASE(transforms_see_the_ids_and_cannot_break_a_job) {
  pool site(
      with_transform("SET Tag \"$(MY.Owner)-$(MY.ClusterId).$(MY.ProcId)\"\nDELETE JobStatus\n"
                     "SET Extra $(MY.Text:1)\nif defined MY.Bare\nDELETE Cmd\nendif"));
  site.submit("queue 100");
  BOOST_TEST(text(site.job("1.99"), "Tag") == "ada-1.99");
  BOOST_TEST(site.states() == std::string(100, 'I'));
  BOOST_TEST(mentions(refusal_of([&] { site.submit("+Text = \"(\"\nqueue"); }), "JOB_TRANSFORM_T fails"));
  BOOST_TEST(mentions(refusal_of([&] { site.submit("+Bare = 1\nqueue"); }), "has no Cmd"));
}

BOOST_AUTO_TEST_CASE(requirements_follow_transforms_and_refuse_a_cluster_whole) {
  pool site(with_transform("DEFAULT Size 1") + R"(SUBMIT_REQUIREMENT_NAMES = Soft Small Room
      SUBMIT_REQUIREMENT_Soft = JOB.Size < 5
      SUBMIT_REQUIREMENT_Soft_IS_WARNING = true
      SUBMIT_REQUIREMENT_Small = Size < 10
      SUBMIT_REQUIREMENT_Small_REASON = strcat(TARGET.Owner, " asked for ", Size)
      SUBMIT_REQUIREMENT_Room = SCHEDD.TotalJobAds < 2)");
  const auto refusal = [&](const char* file) { return refusal_of([&] { site.submit(file); }); };
  BOOST_TEST(refusal("+Size = $(n)\nqueue n in 1 2 30") == "ada asked for 30");
  BOOST_TEST(refusal("+Size = error\nqueue") ==
             "Submit requirement Small is neither true nor false: Size < 10");
  BOOST_TEST(site.states() == "");
  BOOST_TEST(site.call<actors::jobs_submitted>(site.expand("queue")).warnings.empty());
  BOOST_TEST(site.call<actors::jobs_submitted>(site.expand("+Size = 7\nqueue")).warnings.at(0) ==
             "Submit requirement Soft not met: JOB.Size < 5");
  BOOST_TEST(mentions(refusal("queue"), "Room not met"));
}

BOOST_FIXTURE_TEST_CASE(user_maps_assign_groups, scratch_folder) {
  const std::string map =
      write("map",
            "\xEF\xBB\xBF# Who is where\r\n* /^(.+)_BOT$/i \\1\r\n* ada physics,maths\r\n\r\n"
            "* x_bot late\r\n* /^a/ other\r\nalt \"ada\" \"art\"");
  const std::string knobs = with_transform(
                                "EVALSET G userMap(\"groups\", Who, Wanted, \"guests\")\nEVALSET Alt "
                                "userMap(\"Groups.alt\", Who)") +
                            "SCHEDD_CLASSAD_USER_MAP_NAMES = Groups\nCLASSAD_USER_MAPFILE_Groups = " + map;
  pool site(knobs);
  site.submit(
      "+Who = \"$(who)\"\n+Wanted = \"$(wanted)\"\n"
      "queue who, wanted from (\nada MATHS\nada art\nx_bot a\nal a\nbob maths\n)");
  std::string groups;
  for (const classad::ad& job : site.queue()) groups += text(job, "G") + ' ';
  BOOST_TEST(groups == "maths physics x other guests ");
  BOOST_TEST(text(site.job("1.0"), "Alt") == "art");
  for (const char* line : {"* ada", "* /(/ a", "* /a b", "@include other map"}) {
    write("map", fmt::format("\n{}", line));
    BOOST_TEST(fault_at_start(knobs).starts_with(map + ", line 2: "), fault_at_start(knobs));
  }
}

BOOST_FIXTURE_TEST_CASE(a_workflows_nodes_are_screened, workflow_folder) {
  pool site(with_transform("SET Marked true") +
            "START = true\nSUBMIT_REQUIREMENT_NAMES = N\nSUBMIT_REQUIREMENT_N = DAGNodeName =!= \"B\"");
  write("s", "executable = /bin/true\nnotification = Error\nqueue\n");
  site.submit(describe(jobs("A B")));
  site.drain();
  const std::string report = read_file(path() / "w.dag.dagman.out");
  BOOST_TEST(mentions(report, "Submit requirement N not met"), report);
  BOOST_TEST(mentions(report, "Warning: notification has no effect"), report);
  BOOST_TEST(nodes_in_history(site) == "A");
  BOOST_TEST(number(site.job("2.0"), "Marked") == 1);
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 1);
}

BOOST_AUTO_TEST_CASE(guarded_attributes) {
  pool site("START = false\nIMMUTABLE_JOB_ATTRS = project\nPROTECTED_JOB_ATTRS = JobPrio, Requirements");
  site.submit("+Project = 1\nqueue");
  const auto refusal = [&](const char* name) { return refusal_of([&] { site.edit("1", name, "2"); }); };
  for (const char* name :
       {"PROJECT", "JobPrio", "Requirements", "UsualRequirements", "AwaitsTurn", "SiteTransforms"})
    BOOST_TEST(refusal(name) != "", name);
  BOOST_TEST(refusal_of([&] { site.act(actors::job_action::adjust_priority, "1"); }) != "");
  BOOST_TEST(refusal("Other") == "");
  site.user.admin = true;
  BOOST_TEST(refusal("JobPrio") == "");
  BOOST_TEST(mentions(refusal("Project"), "IMMUTABLE_JOB_ATTRS"));
}

BOOST_FIXTURE_TEST_CASE(a_move_is_no_way_round_a_servers_rules, two_servers) {
  const std::pair<std::string, const char*> strict[]{
      {with_transform("SET A 1"), "JOB_TRANSFORM_NAMES"},
      {"SUBMIT_REQUIREMENT_NAMES = N\nSUBMIT_REQUIREMENT_N = ProcId == 0", "N not met"},
      {"MAX_JOBS_PER_OWNER = 1", "MAX_JOBS_PER_OWNER"}};
  const int cluster = east.submit("hold = true\n+SiteTransforms = \"t\"\nqueue 2");
  int index = 20;
  for (const auto& [knobs, cause] : strict) {
    ++index;
    pool& target =
        add_server(net, fmt::format("s{}", index), fmt::format("SCHEDD_INDEX = {}\n{}", index, knobs));
    manager.pass(5s);
    const std::string refusal = refusal_of([&] { move(east, cluster, target); });
    BOOST_TEST(mentions(refusal, cause), refusal);
    BOOST_TEST(east.states() == "HH");
  }
}

BOOST_AUTO_TEST_SUITE_END()
