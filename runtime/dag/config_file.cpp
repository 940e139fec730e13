#include "runtime/dag/config_file.hpp"

#include <fmt/format.h>

#include <climits>

#include "runtime/config/knobs.hpp"
#include "runtime/dag/knobs.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

config_file::config_file(const request& asked, draft& whole, sources& files)
    : asked_(asked), whole_(whole), files_(files) {
  if (!asked.config_file.empty()) path_ = submit::path_from(asked.folder, asked.config_file);
}

void config_file::note(const scope& in, const statement& line) {
  word_reader words(line);
  const std::string path = submit::path_from(in.folder, words.word("a file"));
  words.finish();
  if (!path_.empty() && path_ != path)
    words.fail(fmt::format("a workflow has one configuration file, and {} is named already", path_));
  path_ = path;
  place_ = line.where;
}

/// Its faults show when it is read alone, with its own line numbers.
std::string config_file::read_config() {
  std::string text = config::plain_text(files_.read(path_, place_ ? &*place_ : nullptr), path_);
  try {
    const auto alone = config::settings::from_text(text);
    const config::name_set helpers = alone.referenced_names();
    for (const config::definition& each : alone.definitions()) {
      if ((istarts_with(each.name, "DAGMAN_") && config::find_knob(each.name)) || helpers.contains(each.name))
        continue;
      whole_.warnings.push_back(
          fmt::format("{}, line {}: {} has no effect in Troupe", path_, each.where.line, each.name));
    }
    apply_knobs(alone);
  } catch (const input_error& fault) {
    std::string cause = fault.what();
    constexpr std::string_view nameless = "<Text>";
    if (cause.starts_with(nameless)) cause.replace(0, nameless.size(), path_);
    throw input_error(cause);
  }
  return text;
}

config::settings config_file::configure(const std::string& site_knobs) {
  auto knobs = config::settings::from_text(site_knobs + knob_text(asked_.environment) +
                                           (path_.empty() ? "" : read_config()));
  apply_knobs(knobs);
  return knobs;
}

void config_file::apply_knobs(const config::settings& knobs) {
  const auto count = [&](const char* knob) { return static_cast<int>(knobs.integer(knob, 0, INT_MAX)); };
  whole_.made.limits = {
      count("DAGMAN_MAX_JOBS_SUBMITTED"),
      count("DAGMAN_MAX_JOBS_IDLE"),
      {count("DAGMAN_MAX_PRE_SCRIPTS"), count("DAGMAN_MAX_POST_SCRIPTS"), count("DAGMAN_MAX_HOLD_SCRIPTS")}};
  whole_.made.always_runs_post = asked_.always_run_post.value_or(knobs.boolean("DAGMAN_ALWAYS_RUN_POST"));
  whole_.made.resets_retries = knobs.boolean("DAGMAN_RESET_RETRIES_UPON_RESCUE");
  whole_.appends_variables = knobs.boolean("DAGMAN_DEFAULT_APPEND_VARS");
  whole_.usual_node.tolerance = count("DAGMAN_NODE_JOB_FAILURE_TOLERANCE");
  whole_.usual_node.fails_fast = knobs.boolean("DAGMAN_REMOVE_JOB_LIST_ON_FAILURE");
}

}  // namespace troupe::dag
