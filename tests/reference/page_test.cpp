// docs/reference.md is what this file makes of the code.

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "cli/command.hpp"
#include "runtime/config/knobs.hpp"
#include "runtime/submit/cluster_builder.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

using namespace troupe;

namespace {

const submit::submitter someone{.owner = "ada", .folder = "/"};

std::string command_rows() {
  std::string rows;
  for (const cli::command& each : cli::commands()) {
    rows += fmt::format("| `{}` | {} | {} |\n", each.name,
                        each.condor_name.empty() ? "" : fmt::format("`{}`", each.condor_name), each.summary);
  }
  return rows;
}

/// An index: another test holds each knob's row in its page against the code.
std::string knob_rows() {
  std::map<std::string, std::string> pages;
  for (const auto& page : std::filesystem::directory_iterator(TROUPE_SOURCES "/docs")) {
    if (page.path().extension() == ".md") pages[page.path().stem()] = read_file(page);
  }
  std::string rows;
  for (const auto& [page, text] : pages) {
    std::set<std::string_view> names;
    for (const config::knob& each : config::knobs()) {
      if (page != "reference" && text.find(fmt::format("\n| `{}` |", each.name)) != std::string::npos)
        names.insert(each.name);
    }
    if (!names.empty()) rows += fmt::format("| [{0}]({0}.md) | `{1}` |\n", page, fmt::join(names, "`, `"));
  }
  return rows;
}

/// All that the rules look for in a job of the vanilla universe.
std::set<std::string> submit_commands(const config::settings& knobs) {
  submit::cluster_builder builder({someone, knobs});
  builder.build("", [&] {
    builder.assign("executable", "/bin/sh", {});
    builder.assign("request_gpus", "1", {});
    builder.add_jobs(0, 1);
  });
  std::set<std::string> names;
  for (const submit::macro& each : builder.macros().all()) {
    if (each.is_command && !each.name.starts_with("MY.")) names.insert(each.name);
  }
  return names;
}

/// What the checks of a submission say of the command, with the first of some values that gets a word.
std::string verdict_on(const std::string& command, const config::settings& knobs) {
  for (const char* value : {"1", "true", "false", "always"}) {
    const std::string text = fmt::format("executable = /bin/sh\ninput = in\n{} = {}\nqueue", command, value);
    classad::ad job;
    try {
      job = submit::expand(submit::submit_file{.bytes = text}, someone, knobs).cluster_ad;
    } catch (const input_error&) {
      continue;
    }
    if (const auto lack = submit::unsupported(job); lack && command != "universe") {
      constexpr std::string_view before = "does not support ";
      const std::string feature = lack->substr(lack->find(before) + before.size());
      return "Refused: no support for " + feature.substr(0, feature.rfind(" yet"));
    }
    if (const auto idle = submit::without_effect(job); !idle.empty())
      return "Warning: " + idle.front().substr(idle.front().find(": ") + 2);
  }
  return "Accepted";
}

std::string submit_rows() {
  const config::settings knobs = config::settings::from_text("");
  std::string rows;
  for (const std::string& name : submit_commands(knobs))
    rows += fmt::format("| `{}` | {} |\n", name, verdict_on(name, knobs));
  return rows;
}

constexpr std::string_view page_form = R"(# Reference

Made from the code by `./do reference`; a test fails when the two differ. The routes are in [the API](api.md).

## Commands

`troupe COMMAND --help` and `man troupe-COMMAND` give the flags.

| `troupe` | HTCondor's name | Does |
|---|---|---|
{}
## Knobs

Each page gives its knobs' defaults and meanings. A `*` stands for any text.

| Page | Knobs |
|---|---|
{}
## Submit commands

These are the commands of the vanilla universe, each under its usual spelling. A refusal or a warning comes only when the
value asks for the feature. [Submit files](submit-files.md) explains the language and the commands that Troupe acts on.
Some accepted commands only qualify a refused one, and so just set an attribute.

| Command | In Troupe |
|---|---|
{})";

}  // namespace

BOOST_AUTO_TEST_CASE(reference_page) {
  // The commands for credentials look for their files there.
  for (const char* variable : {"X509_USER_PROXY", "BEARER_TOKEN_FILE"}) ::setenv(variable, "/bin/sh", 1);
  const std::string path = TROUPE_SOURCES "/docs/reference.md";
  const std::string page = fmt::format(page_form, command_rows(), knob_rows(), submit_rows());
  if (std::getenv("TROUPE_REWRITE") != nullptr) replace_file(path, page);
  BOOST_TEST((read_file(path) == page), "docs/reference.md is stale: ./do reference");
}
