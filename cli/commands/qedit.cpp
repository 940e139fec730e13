#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "cli/client/pool_action.hpp"
#include "cli/command.hpp"
#include "cli/output/action_report.hpp"
#include "cli/output/field.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct edit_request {
  destination where;
  job_selection jobs;
  classad::ad edits;

  bool has_jobs() const { return jobs.names_jobs() || !jobs.clauses.empty(); }
};

/// Takes `NAME=VALUE`, or `NAME` and the next word.
void read_edit(classad::ad& edits, std::string_view word, arguments& rest) {
  const auto equals = word.find('=');
  const auto name = trim(word.substr(0, equals));
  if (!classad::is_identifier(name))
    throw input_error(fmt::format("'{}' cannot be an attribute's name", name));
  if (equals != std::string_view::npos) {
    edits.set(name, parse_argument(name, word.substr(equals + 1)));
    return;
  }
  if (rest.empty()) throw input_error(fmt::format("{} needs a value", name));
  edits.set(name, parse_argument(name, rest.front()));
  rest = rest.subspan(1);
}

classad::ad read_edits_file(const std::string& path) {
  if (path == "-") return classad::parse_ad(read_all(STDIN_FILENO, "standard input"), "standard input");
  return classad::parse_ad(read_file(path), path);
}

edit_request read_edit_request(arguments words) {
  edit_request request;
  flags line(
      "troupe qedit {ID... | USER | -constraint EXPR} {NAME VALUE | NAME=VALUE}...",
      "Sets attributes of jobs in the queue, all or none. A value is a ClassAd expression, so a string\n"
      "needs its double quotes.",
      "troupe qedit 12 RequestMemory=4096 'JobBatchName=\"second try\"'");
  request.jobs.add_to(line);
  line.on("o|wner USER", "only this user's jobs",
          [&](flag_reader& reader) { request.jobs.clauses.push_back(equals_text("Owner", reader.value())); });
  line.on("j|obids ID,ID", "only these jobs or clusters", [&](flag_reader& reader) {
    const auto ids = split_list(reader.value());
    if (ids.empty()) throw input_error("-jobids needs at least one id");
    for (const auto& id : ids) request.jobs.add_id(id);
  });
  line.on("ed|its FILE", "take the attributes from a ClassAd in FILE; - is standard input",
          [&](flag_reader& reader) { request.edits.update(read_edits_file(reader.value())); });
  request.where.add_with_global_to(line);
  line.refuse("dry|-run", "see which jobs fit with 'troupe q'").ignore("for|ward").with_common_flags();
  line.refuse("diag|nostic", "see which jobs fit with 'troupe q'");
  line.on_operand([&](const std::string& word, arguments& rest) {
    if (!request.has_jobs() || looks_like_id(word)) {
      request.jobs.add(word);
    } else {
      read_edit(request.edits, word, rest);
    }
  });
  line.parse(words);
  if (!request.has_jobs()) throw input_error("name the jobs to edit by id, by user or with -constraint");
  if (request.edits.empty()) throw input_error("name the jobs first, and then an attribute and its value");
  return request;
}

int run_qedit(arguments words) {
  const edit_request request = read_edit_request(words);
  job_action action;
  action.verb = "edit";
  action.select = request.jobs.selectors();
  action.attributes = request.edits;
  const pool_action done = act_in_pool(config::settings::load(), request.where, action);
  const action_result sum = sum_of(done.results);

  std::set<std::string, iless> names;
  for (const auto& edit : request.edits) names.insert(edit.name.text());
  for (const auto& name : names) {
    if (sum.changed > 0) fmt::print("Set attribute \"{}\" for {} matching jobs.\n", name, sum.changed);
  }
  std::string complaints = done.troubles;
  for (std::size_t i = 0; i < request.jobs.ids.size(); ++i) {
    if (done.results[i].matched + done.results[i].moving == 0 && !done.lacks_servers)
      complaints += fmt::format("Job {} not found\n", request.jobs.ids[i]);
  }
  if (sum.denied > 0) complaints += fmt::format("Permission denied to edit {} job(s)\n", sum.denied);
  if (sum.changed == 0) complaints += "No job could be edited. No attributes were set.\n";
  std::fflush(stdout);
  fmt::print(stderr, "{}", complaints);
  return complaints.empty() ? 0 : 1;
}

const registration qedit_command({"qedit", "condor_qedit", "Change attributes of jobs", run_qedit});

}  // namespace

}  // namespace troupe::cli
