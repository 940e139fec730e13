#include <fmt/format.h>

#include <array>

#include "runtime/config/statements.hpp"
#include "runtime/submit/cluster_builder.hpp"
#include "runtime/submit/items.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// `use template : NAME`, from the site's SUBMIT_TEMPLATE_NAMES, and `use strict : true | harsh | false`.
std::optional<std::string> find_template(const config::settings& configured, std::string_view category,
                                         std::string_view name) {
  if (iequals(category, "strict")) {
    const bool is_harsh = iequals(name, "harsh");
    const bool is_strict = is_harsh || iequals(name, "true");
    if (!is_strict && !iequals(name, "false")) return std::nullopt;
    return fmt::format(
        "SubmitWarnEmptyMatches = {0}\nSubmitFailEmptyMatches = {0}\nSubmitWarnDuplicateMatches = {0}\n"
        "SubmitWarnEmptyFields = {0}\nSubmitFailEmptyFields = {1}\n",
        is_strict, is_harsh);
  }
  const auto is_named = [name](const std::string& listed) { return iequals(listed, name); };
  if (!iequals(category, "template") ||
      std::ranges::none_of(configured.list("SUBMIT_TEMPLATE_NAMES"), is_named)) {
    return std::nullopt;
  }
  const auto found = configured.definition_of(fmt::format("SUBMIT_TEMPLATE_{}", name));
  return found ? std::optional(found->value) : std::nullopt;
}

[[noreturn]] void refuse_line(const config::statement& line) {
  constexpr std::array<std::string_view, 1> statements{"queue"};
  constexpr std::array<std::string_view, 5> dag_words{"JOB", "SUBDAG", "SPLICE", "PARENT", "VARS"};
  const std::string word = line.value.substr(0, line.value.find_first_of(" \t"));
  std::string cause =
      fmt::format("'{}' is neither `name = value` nor a queue statement", excerpt(line.value));
  if (nearest_name(word, statements)) cause += ". Did you mean 'queue' or 'queue N'?";
  if (std::ranges::find(dag_words, to_upper(word)) != dag_words.end())
    cause += ". This looks like a DAG file";
  fail_at(line.where, with_hint(cause, line.value));
}

/// The macros as the statement reader sees them. It looks up each name that it assigns, which is no use of
/// it.
class statement_macros : public config::macro_source {
public:
  explicit statement_macros(macro_table& macros) : macros_(macros) {}

  std::optional<std::string_view> find(std::string_view name) override {
    if (macro& asked = macros_[name]; !asked.was_read) first_reads_.push_back(&asked);
    return macros_.find(name);
  }

  void store(const config::statement& assignment) {
    macros_.define(assignment.name, assignment.value, assignment.where);
    macro& assigned = macros_[assignment.name];
    if (std::erase(first_reads_, &assigned) > 0) assigned.was_read = false;
    first_reads_.clear();
    // A template's macros are there to be used or not.
    if (!assignment.from_template.empty()) assigned.was_read = true;
  }

private:
  macro_table& macros_;
  std::vector<macro*> first_reads_;
};

class file_expansion {
public:
  file_expansion(const submit_file& file, const submitter& who, const config::settings& configured)
      : file_(file), configured_(configured), cluster_({who, configured, &file}) {}

  submission run() {
    return cluster_.build(file_.bytes, [this] { describe(); });
  }

private:
  config::statement_reader reader_of(std::string bytes, std::string name) {
    return {std::move(bytes),
            std::move(name),
            names_,
            cluster_.draft().outside(),
            {true, std::bind_front(find_template, std::cref(configured_))}};
  }

  /// Acts on the statements up to the next `queue`, and returns that.
  std::optional<config::statement> read_to_queue(config::statement_reader& reader) {
    while (auto next = reader.next()) {
      if (next->type == config::statement::kind::assignment) {
        names_.store(*next);
        if (!first_since_queue_) first_since_queue_ = std::move(next);
      } else if (next->type == config::statement::kind::warning) {
        cluster_.warnings().add(fmt::format("{}: {}", to_string(next->where), next->value));
      } else if (queue_arguments(next->value)) {
        return next;
      } else {
        refuse_line(*next);
      }
    }
    return std::nullopt;
  }

  void describe() {
    for (const auto& [name, value] : file_.preset) cluster_.assign(name, value, {"the command line"});
    config::statement_reader reader = reader_of(file_.bytes, file_.name);
    bool has_queue = false;
    while (const auto statement = read_to_queue(reader)) {
      if (file_.queue) fail_at(statement->where, "a file with a queue statement cannot also take -queue");
      queue(*queue_arguments(statement->value), statement->where, reader);
      has_queue = true;
    }
    if (!has_queue) {
      if (!file_.queue) cluster_.warnings().add(file_.name + " has no queue statement, so it makes one job");
      queue(file_.queue.value_or(""), {file_.queue ? "-queue" : file_.name}, reader);
    } else if (first_since_queue_) {
      cluster_.warnings().add(fmt::format("{}: '{}' follows the last queue statement, and has no effect",
                                          to_string(first_since_queue_->where), first_since_queue_->name));
    }
    if (!has_jobs_)
      cluster_.warnings().add(file_.name + " has only empty queue statements: no job is queued");
  }

  void read_appended() {
    if (file_.appended.empty()) return;
    config::statement_reader reader =
        reader_of(fmt::format("{}\n", fmt::join(file_.appended, "\n")), "-append");
    if (const auto statement = read_to_queue(reader)) fail_at(statement->where, "use -queue for this");
  }

  void queue(std::string_view arguments, const config::location& where, config::statement_reader& reader) {
    read_appended();
    first_since_queue_.reset();
    queue_statement statement;
    item_list items;
    try {
      statement = parse_queue(config::expand(arguments, cluster_.macros(), cluster_.draft().outside()));
      items = read_items(statement, where, cluster_.draft(), [&reader] { return reader.next_line(); });
    } catch (const input_error& error) {
      fail_at(where, fmt::format("queue {}: {}", excerpt(arguments), with_hint(error.what(), arguments)));
    }
    const std::vector<std::size_t> selected = statement.selection.indexes(items.rows.size());
    cluster_.make_room(selected.size(), statement.count, where);
    has_jobs_ = has_jobs_ || (!selected.empty() && statement.count > 0);

    std::vector<macro*> variables;
    for (const std::string& name : items.variables) {
      variables.push_back(&cluster_.macros()[name]);
      variables.back()->where = where;
      variables.back()->is_item_variable = true;
    }
    for (const std::size_t index : selected) {
      std::vector<std::string_view> fields = statement.rows.split(items.rows[index], variables.size());
      fields.resize(variables.size());
      for (std::size_t at = 0; at < fields.size(); ++at) cluster_.macros().define(*variables[at], fields[at]);
      cluster_.add_jobs(index, statement.count);
    }
    for (macro* variable : variables) cluster_.macros().define(*variable, "");
  }

  const submit_file& file_;
  const config::settings& configured_;
  cluster_builder cluster_;
  statement_macros names_{cluster_.macros()};
  std::optional<config::statement> first_since_queue_;
  bool has_jobs_ = false;
};

}  // namespace

submission expand(const submit_file& file, const submitter& who, const config::settings& configured) {
  return file_expansion(file, who, configured).run();
}

}  // namespace troupe::submit
