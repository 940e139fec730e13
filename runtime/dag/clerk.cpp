#include "runtime/dag/clerk.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime/config/surroundings.hpp"
#include "runtime/dag/errands.hpp"
#include "runtime/dag/load.hpp"
#include "runtime/dag/reports.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

struct cluster_wanted {};

void write_file(const file_text& order) {
  if (!order.appends) return replace_file(order.path, order.text);
  write_all(open_file(order.path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK).get(), order.text, order.path);
}

std::string load_plan(const load_order& order) {
  const loaded found = load(order.asked, order.knobs);
  std::string lines;
  for (const std::string& path : found.rescue.outdated) {
    std::filesystem::rename(path, path + ".old");
    lines += report_line(order.now, fmt::format("Renamed {0} to {0}.old", path));
  }
  if (!found.rescue.read.empty()) lines += report_line(order.now, "Resuming from " + found.rescue.read);
  for (const std::string& text : found.warnings) lines += report_line(order.now, "Warning: " + text);
  write_file({order.asked.report_path(), lines, true});
  return encode(found.made);
}

/// What `condor_submit_dag` would queue for it, with the flags that DAGMan passes down.
std::string subdag_text(const expand_order& order) {
  const request& outer = order.asked;
  request inner{.folder = order.folder,
                .files = {order.source.file},
                .environment = outer.environment,
                .auto_rescue = outer.auto_rescue,
                // A retry goes on from the rescue file of the try before.
                .force = outer.force.value_or(false) && !order.is_retry,
                .use_dag_dir = outer.use_dag_dir,
                .depth = outer.depth.value_or(0) + 1};
  if (!outer.outfile_dir.empty()) inner.outfile_dir = submit::path_from(outer.folder, outer.outfile_dir);
  if (inner.depth > max_workflow_depth)
    throw input_error(fmt::format("SUBDAGs nest more than {} deep", max_workflow_depth));
  const loaded found = load(inner, order.knobs);
  std::ranges::copy(found.set_variables, std::back_inserter(inner.environment));
  return submit_text(inner, found.job_commands);
}

node_jobs expand_node(const expand_order& order, const config::settings& configured) {
  const description& source = order.source;
  submit::submit_file file{.name = source.file, .warn_of_unused = false};
  if (source.is_workflow) {
    file.bytes = subdag_text(order);
  } else if (source.inline_text) {
    file.bytes = *source.inline_text;
  } else {
    file.path = submit::path_from(order.folder, source.file);
    file.bytes = read_file(file.path);
  }
  for (const auto& [name, value, appended] : order.variables) {
    if (appended) {
      // A last backslash would join the next line, so a second one joins an empty line instead.
      file.appended.push_back(
          fmt::format("{} = {}{}", name, value, trim(value).ends_with('\\') ? "\\\n" : ""));
    } else {
      file.preset.emplace_back(name, value);
    }
  }
  const auto outside = config::surroundings_in(order.folder, order.asked.environment);
  const submit::submitter who{.owner = order.owner,
                              .folder = order.folder,
                              .now = order.now,
                              .reserve_cluster = [&]() -> std::int64_t {
                                return order.cluster ? *order.cluster : throw cluster_wanted{};
                              },
                              .outside = outside.get(),
                              .environment = &order.asked.environment};
  try {
    submit::submission made = submit::expand(file, who, configured);
    if (made.jobs.empty()) throw input_error(fmt::format("{} queues no job", source.file));
    return {false, std::move(made.cluster_ad), std::move(made.jobs), std::move(made.warnings)};
  } catch (const cluster_wanted&) {
    return {.needs_cluster = true};
  }
}

}  // namespace

std::string clerk::run(std::string_view encoded) {
  // The node takes only short messages from a user's helper.
  constexpr std::size_t piece_bytes = std::size_t{1} << 20;
  if (!encoded.empty()) {
    answer_ = answer_to(encoded);
    answered_ = 0;
  }
  std::string piece = answer_.substr(answered_, piece_bytes);
  answered_ += piece.size();
  if (answered_ == answer_.size()) {
    std::string().swap(answer_);
    answered_ = 0;
  }
  return piece;
}

std::string clerk::answer_to(std::string_view encoded) {
  const auto order = decode<errand>(encoded);
  if (order.load) return load_plan(*order.load);
  if (order.expand) return encode(expand_node(*order.expand, settings_of(order.expand->knobs)));
  write_file(order.write.value());
  return {};
}

const config::settings& clerk::settings_of(const std::string& knobs) {
  if (!settings_ || knobs != knobs_) {
    settings_ = config::settings::from_text(knobs, "SUBMIT");
    knobs_ = knobs;
  }
  return *settings_;
}

}  // namespace troupe::dag
