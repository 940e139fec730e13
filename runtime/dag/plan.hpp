#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/fields.hpp"

// A workflow as its files describe it, with splices and includes worked in. What many nodes may share stands
// once in a table, and a node holds its place there.
namespace troupe::dag {

using node_index = std::uint32_t;

enum class script_kind : std::uint8_t { pre, post, hold };
inline constexpr std::size_t script_kinds = 3;

struct script {
  /// The executable, and its arguments with their macros.
  std::vector<std::string> words;
  std::optional<int> defer_status;
  int defer_seconds = 0;
  std::string debug_file;
  bool debugs_output = false;
  bool debugs_error = false;
  TROUPE_FIELDS(words, defer_status, defer_seconds, debug_file, debugs_output, debugs_error)
};

struct variable {
  std::string name;
  std::string value;
  bool appended = false;
  TROUPE_FIELDS(name, value, appended)
};

/// What makes a node's jobs.
struct description {
  /// Relative to the node's folder. For an inline description, its place, for messages.
  std::string file;
  std::optional<std::string> inline_text;
  /// SUBDAG EXTERNAL
  bool is_workflow = false;
  TROUPE_FIELDS(file, inline_text, is_workflow)
};

struct node {
  std::string name;
  std::uint32_t description = 0;
  std::uint32_t folder = 0;
  std::vector<std::uint32_t> variables;
  std::array<std::optional<std::uint32_t>, script_kinds> scripts;
  std::optional<std::uint32_t> category;
  bool noop = false;
  bool done = false;
  int priority = 0;
  int retries = 0;
  std::optional<int> unless_exit;
  std::optional<int> pre_skip;
  std::optional<int> abort_on;
  std::optional<int> abort_return;
  /// How many of its jobs may fail, or with `tolerates_percent` which part of them.
  int tolerance = 0;
  bool tolerates_percent = false;
  bool fails_fast = true;

  bool has(script_kind kind) const { return scripts[static_cast<std::size_t>(kind)].has_value(); }

  // An array, since the names would be most of a large plan. New members go at the end.
  MSGPACK_DEFINE_ARRAY(name, description, folder, variables, scripts, category, noop, done, priority, retries,
                       unless_exit, pre_skip, abort_on, abort_return, tolerance, tolerates_percent,
                       fails_fast)
};

/// Every child waits for every parent. Kept whole, its cost is their sum and not their product.
struct dependency {
  std::vector<node_index> parents;
  std::vector<node_index> children;
  /// A parent that has failed satisfies it too.
  bool weak = false;
  TROUPE_FIELDS(parents, children, weak)
};

/// 0 sets no limit.
struct throttles {
  int jobs = 0;
  int idle_jobs = 0;
  std::array<int, script_kinds> scripts{};
  TROUPE_FIELDS(jobs, idle_jobs, scripts)
};

struct dot_file {
  std::string path;
  bool updates = false;
  bool overwrites = true;
  /// The text of its INCLUDE file.
  std::string header;
  TROUPE_FIELDS(path, updates, overwrites, header)
};

struct status_file {
  std::string path;
  int interval_seconds = 60;
  bool always_updates = false;
  TROUPE_FIELDS(path, interval_seconds, always_updates)
};

struct plan {
  std::vector<node> nodes;
  std::vector<dependency> dependencies;
  std::optional<node_index> final_node;

  std::vector<description> descriptions;
  /// Absolute.
  std::vector<std::string> folders;
  std::vector<variable> variables;
  std::vector<script> scripts;
  /// The MAXJOBS of each category. Without one there is no limit.
  std::vector<std::optional<int>> category_limits;

  throttles limits;
  bool always_runs_post = false;
  bool resets_retries = true;
  std::vector<std::string> files;
  /// Where this run writes its rescue file, chosen at the start so that writing it twice does no harm.
  /// Empty for nowhere.
  std::string rescue_path;
  std::optional<dot_file> dot;
  std::optional<status_file> status;

  const script& script_of(node_index owner, script_kind kind) const {
    return scripts[*nodes[owner].scripts[static_cast<std::size_t>(kind)]];
  }

  TROUPE_FIELDS(nodes, dependencies, final_node, descriptions, folders, variables, scripts, category_limits,
                limits, always_runs_post, resets_retries, files, rescue_path, dot, status)
};

/// Throws a std::exception unless the bytes hold a plan whose places all lie in their tables.
plan decode_plan(std::string_view bytes);

/// For each node, the dependencies in which it stands on one side.
class adjacency {
public:
  adjacency(const plan& whole, std::vector<node_index> dependency::*side);

  std::span<const std::uint32_t> operator[](node_index of) const {
    return std::span(entries_).subspan(starts_[of], starts_[of + 1] - starts_[of]);
  }

private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> entries_;
};

}  // namespace troupe::dag
