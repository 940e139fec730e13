#include "runtime/config/knobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "runtime/classad/expr.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/config/templates.hpp"
#include "runtime/system/file.hpp"
#include "tests/runtime/config/fixtures.hpp"

using namespace troupe;
using config::settings;

BOOST_AUTO_TEST_SUITE(knobs_and_audit)

/// "refused names / ignored names"
std::string verdict(const std::string& text) {
  const auto report = config::audit(settings::from_text(text));
  std::string names;
  for (const auto& knob : report.refused) names += knob.name + " ";
  names += "/";
  for (const auto& knob : report.ignored) names += " " + knob.name;
  return names;
}

BOOST_AUTO_TEST_CASE(the_manual_lists_exactly_the_knobs_and_every_template) {
  std::string manual;
  for (const auto& page : std::filesystem::directory_iterator(TROUPE_DOCS)) {
    if (page.path().extension() == ".md") manual += read_file(page);
  }
  for (const auto& knob : config::knobs()) {
    std::string value;
    for (const char c : knob.default_value) value.append(c == '|' ? "\\" : "").push_back(c);
    const std::string row =
        fmt::format("| `{}` | {} | {} |\n", knob.name, value.empty() ? "" : "`" + value + "`", knob.meaning);
    BOOST_TEST(manual.find(row) != std::string::npos, "a page in docs/ must hold this row:\n" << row);
  }
  bool in_table = false;
  std::istringstream lines(manual);
  for (std::string line; std::getline(lines, line);) {
    if (in_table && line.starts_with("| `")) {
      const std::string name = line.substr(3, line.find('`', 3) - 3);
      BOOST_TEST(std::ranges::count(config::knobs(), name, &config::knob::name) == 1, name << " is no knob");
    } else if (!line.starts_with("|-")) {
      in_table = line == "| Knob | Default | Meaning |";
    }
  }
  for (const auto& each : config::templates()) {
    BOOST_TEST(manual.find(fmt::format("`{}`", each.name)) != std::string::npos, each.name);
  }
}

BOOST_AUTO_TEST_CASE(every_template_loads_and_its_policies_parse) {
  for (const auto& each : config::templates()) {
    BOOST_TEST_CONTEXT(each.name) {
      const auto read =
          settings::from_text(fmt::format("X = true\nuse {} : {}(X, 2, c, d, e)", each.category, each.name));
      BOOST_TEST(read.definitions().size() > 1U);
      for (const char* knob : {"START", "PREEMPT", "SUSPEND", "CONTINUE", "WANT_HOLD", "WANT_HOLD_REASON"}) {
        BOOST_CHECK_NO_THROW(read.expression(knob));
      }
    }
  }
  BOOST_TEST(settings::from_text("use role : submit, Execute").string("DAEMON_LIST") ==
             "MASTER SCHEDD STARTD");
}

BOOST_AUTO_TEST_CASE(what_troupe_does_anyway_passes_in_silence) {
  BOOST_TEST(verdict("use ROLE : Personal\nuse FEATURE : PartitionableSlot\nuse POLICY : Always_Run_Jobs") ==
             "/");
  BOOST_TEST(verdict("STARTD.NUM_CPUS = 2\nDENY_WRITE =\nALLOW_READ = *\nMaxVacateTime = 5") == "/");
  BOOST_TEST(verdict("K = BIG\nN_BIG = 4\nNUM_CPUS = $(N_$(K))\nGO = 1\nif $(GO)\nendif") == "/");
  BOOST_TEST(verdict("SUBMIT_TEMPLATE_NAMES = Big\nSUBMIT_TEMPLATE_Big = request_cpus = 8") == "/");
  BOOST_TEST(verdict("Rack = 4\nSTARTD_ATTRS = rack\nSite = 1\nSUBMIT_ATTRS = +Site") == "/");
}

BOOST_AUTO_TEST_CASE(access_and_results_are_protected) {
  for (const std::string line :
       {"STARTD.ALLOW_WRITE = ada@*", "DENY_READ_COLLECTOR = 10.0.0.0/8", "HOSTDENY_WRITE = far.example",
        "ALLOW_DAEMON = *.lab.example", "ALLOW_ADVERTISE_STARTD = condor@*/10.*", "DENY_NEGOTIATOR = *",
        "SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS", "SEC_TOKEN_REVOCATION_EXPR = true",
        "USER_JOB_WRAPPER = /w", "SECURE_JOB_ATTRS = A", "SYSTEM_ON_VACATE_COOL_DOWN = 5"}) {
    BOOST_TEST(verdict(line) == line.substr(0, line.find(' ')) + " /");
  }
  for (const char* line :
       {"DENY_WRITE = eve@*", "allow_write = */far.example", "SCHEDD.ALLOW_READ = 10.0.0.0/8",
        "ALLOW_WRITE_SCHEDD = ada@*", "ALLOW_WRITE = ada@*\nALLOW_WRITE_STARTD = $(ALLOW_WRITE)",
        "use ROLE : get_htcondor_submit", "use SECURITY : User_Based",
        "SEC_DEFAULT_AUTHENTICATION_METHODS = IDTOKENS, FS"}) {
    BOOST_TEST(verdict(line) == "/", line);
  }
  BOOST_TEST(verdict("use SECURITY : Host_Based\nSEC_PASSWORD_FILE = /p") ==
             "/ ALLOW_DAEMON SEC_PASSWORD_FILE");
}

BOOST_AUTO_TEST_CASE(the_rest_is_named_with_its_place) {
  BOOST_TEST(
      verdict("COLLECTOR_QUERY_WORKERS = 2\nNUM_CPUS = $(COLLECTOR_QUERY_WORKERS)\nENABLE_IPV6 = no") ==
      "/ COLLECTOR_QUERY_WORKERS ENABLE_IPV6");
  const auto report = config::audit(settings::from_text("NUM_CPU = 2\nuse POLICY : Hold_If_Memory_Exceeded"));
  BOOST_TEST(
      report.ignored.at(0).message ==
      "<Text>, line 1: NUM_CPU has no effect in Troupe, and no macro refers to it. Did you mean NUM_CPUS?");
  BOOST_TEST(report.refused.at(0).message.starts_with(
      "<Text>, line 2: WANT_HOLD (from use POLICY:Hold_If_Memory_Exceeded)"));
}

BOOST_AUTO_TEST_SUITE_END()
