#pragma once

#include <array>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/config/settings.hpp"
#include "runtime/dag/plan.hpp"
#include "runtime/dag/statement.hpp"

// What the steps of `load` share.
namespace troupe::dag {

inline constexpr std::size_t max_nodes = 2'000'000;
/// Names in PARENT lines with splices spelled out, and commands on nodes with ALL_NODES spelled out.
inline constexpr std::size_t max_references = 30'000'000;
inline constexpr std::size_t max_node_variables = 1000;
inline constexpr std::size_t max_file_depth = 32;
/// Of all the files, each as often as it is included or spliced.
inline constexpr std::size_t max_text_bytes = std::size_t{512} << 20;
inline constexpr std::size_t max_files = 200'000;

/// A DAG file with what it includes. A splice has a scope of its own.
struct scope {
  /// What stands before its nodes' names, such as "S+".
  std::string prefix;
  std::string folder;
  bool is_splice = false;
  /// Those that ALL_NODES means.
  std::vector<node_index> nodes = {};
  std::unordered_map<std::string, std::uint32_t> descriptions = {};
};

struct splice {
  std::vector<node_index> initial;
  std::vector<node_index> terminal;
};

/// A plan while its files are read, with the places of its parts.
struct draft {
  plan made;
  std::unordered_map<std::string, node_index> nodes;
  std::unordered_map<std::string, splice> splices;
  std::unordered_map<std::string, std::uint32_t> categories;

  std::deque<std::string> file_names;
  std::vector<place> node_places;
  std::vector<place> dependency_places;
  std::vector<place> script_places;
  std::vector<std::string> warnings;
  std::size_t references = 0;

  /// These come from the configuration.
  node usual_node;
  bool appends_variables = false;

  /// Each fails at `where`: for a name that is no node's, and past `max_references`.
  node_index find_node(const scope& in, const std::string& name, const place& where) const;
  void count_references(std::size_t more, const place& where);

  void warn(const statement& line, std::string_view text) {
    constexpr std::size_t most = 100;
    if (warnings.size() < most) warnings.push_back(line.where.remark(text));
  }
};

/// In any letter case.
bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

/// Carries out a command that sets something of a node or a category. False for any other command.
bool apply_node_command(draft& whole, const scope& in, const statement& line);

/// Throws input_error for a cycle, and for a file that is missing and that no earlier step could write.
void check_graph(draft& whole, bool allows_missing_files);

}  // namespace troupe::dag
