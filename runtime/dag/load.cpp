#include "runtime/dag/load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/dag/config_file.hpp"
#include "runtime/dag/workflow_commands.hpp"
#include "runtime/submit/advice.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

using submit::path_from;

std::string_view folder_part(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

/// As in DAGMan, a file's nodes exist before its other commands are read, so the order of lines is free.
class loader {
public:
  explicit loader(const request& asked) : asked_(asked) {}

  loaded run(const std::string& site_knobs) {
    std::vector<std::pair<scope, statements>> roots;
    config_file own_config(asked_, whole_, files_);
    for (const std::string& file : asked_.files) {
      const std::string path = path_from(asked_.folder, file);
      scope root{asked_.files.size() > 1 ? fmt::format("{}.", roots.size()) : "",
                 asked_.use_dag_dir.value_or(false) ? std::string(folder_part(path)) : asked_.folder};
      statements lines;
      files_.gather(lines, root, path, file, nullptr);
      for (const statement& line : lines) {
        if (line.command == "CONFIG") own_config.note(root, line);
      }
      roots.emplace_back(std::move(root), std::move(lines));
    }
    const config::settings knobs = own_config.configure(site_knobs);
    for (auto& [root, lines] : roots) build(root, std::exchange(lines, {}));
    if (made().nodes.empty()) throw input_error(fmt::format("{} has no nodes", asked_.files.front()));

    result_.rescue = find_rescue_files(asked_, knobs);
    if (!result_.rescue.read.empty()) read_rescue(result_.rescue.read);
    check_graph(whole_, knobs.boolean("DAGMAN_ALLOW_MISSING_FILES"));
    made().files = asked_.files;
    made().rescue_path = result_.rescue.written;
    result_.made = std::move(made());
    result_.warnings = std::move(whole_.warnings);
    return std::move(result_);
  }

private:
  plan& made() { return whole_.made; }

  void build(scope& in, const statements& lines) {
    for (const statement& line : lines) {
      if (line.command == "SUBMIT_DESCRIPTION") add_description(in, line);
    }
    for (const statement& line : lines) {
      if (line.command == "SPLICE") add_splice(in, line);
      if (is_among(line.command, {"JOB", "FINAL", "SUBDAG"})) add_node(in, line);
    }
    for (const statement& line : lines) {
      if (line.command == "PARENT" || line.command == "WEAK") {
        add_dependency(in, line);
      } else if (!is_among(line.command, {"JOB", "FINAL", "SUBDAG", "SPLICE", "SUBMIT_DESCRIPTION"}) &&
                 !apply_node_command(whole_, in, line)) {
        apply_workflow_command(whole_, files_, result_, in, line);
      }
    }
  }

  std::uint32_t add_inline(const statement& line) {
    made().descriptions.push_back({"the description at " + to_string(line.where.location()), line.block});
    return static_cast<std::uint32_t>(made().descriptions.size() - 1);
  }

  void add_description(scope& in, const statement& line) {
    word_reader words(line);
    const std::string name = words.word("a name");
    if (!line.block) words.fail("SUBMIT-DESCRIPTION needs { or @=TAG after its name");
    words.finish();
    if (!in.descriptions.emplace(name, add_inline(line)).second)
      words.fail(fmt::format("there is already a description '{}'", name));
  }

  std::string read_new_name(const scope& in, word_reader& words) const {
    const std::string name = words.word("a name");
    if (name.empty() || name.find_first_of("+ \t") != std::string::npos ||
        is_among(name, {"PARENT", "CHILD", "ALL_NODES"})) {
      words.fail(fmt::format("'{}' cannot be a name: blanks, +, PARENT, CHILD and ALL_NODES are reserved",
                             submit::excerpt(name)));
    }
    std::string whole_name = in.prefix + name;
    if (const auto known = whole_.nodes.find(whole_name); known != whole_.nodes.end()) {
      words.fail(fmt::format("there is already a node '{}', at {}", name,
                             to_string(whole_.node_places[known->second].location())));
    }
    if (whole_.splices.contains(whole_name)) words.fail(fmt::format("there is already a splice '{}'", name));
    return whole_name;
  }

  std::uint32_t description_named(const scope& in, const std::string& file, bool is_workflow) {
    if (const auto own = in.descriptions.find(file); own != in.descriptions.end() && !is_workflow)
      return own->second;
    const auto [entry, is_new] =
        described_[is_workflow].try_emplace(file, static_cast<std::uint32_t>(made().descriptions.size()));
    if (is_new) made().descriptions.push_back({file, std::nullopt, is_workflow});
    return entry->second;
  }

  void add_node(scope& in, const statement& line) {
    word_reader words(line);
    const bool is_workflow = line.command == "SUBDAG";
    if (is_workflow && !words.accept("EXTERNAL")) words.fail("SUBDAG needs EXTERNAL");
    if (made().nodes.size() == max_nodes) words.fail(fmt::format("there are more than {} nodes", max_nodes));
    node added = whole_.usual_node;
    added.name = read_new_name(in, words);
    added.description =
        line.block
            ? add_inline(line)
            : description_named(in, words.word(is_workflow ? "a DAG file" : "a submit file"), is_workflow);
    std::string folder = in.folder;
    while (!words.done()) {
      if (words.accept("DIR")) {
        folder = path_from(in.folder, words.word("a folder after DIR"));
      } else if (words.accept("NOOP")) {
        added.noop = true;
      } else if (line.command != "FINAL" && words.accept("DONE")) {
        added.done = true;
      } else {
        words.finish();
      }
    }
    const auto [entry, is_new] = folders_.try_emplace(folder, static_cast<std::uint32_t>(folders_.size()));
    if (is_new) made().folders.push_back(folder);
    added.folder = entry->second;

    const auto index = static_cast<node_index>(made().nodes.size());
    if (line.command != "FINAL") {
      in.nodes.push_back(index);
    } else if (in.is_splice || std::exchange(made().final_node, index)) {
      words.fail("a workflow has at most one FINAL node, which cannot be in a splice");
    }
    whole_.nodes.emplace(added.name, index);
    whole_.node_places.push_back(line.where);
    made().nodes.push_back(std::move(added));
    has_parent_.push_back(false);
    has_child_.push_back(false);
  }

  void add_splice(const scope& in, const statement& line) {
    word_reader words(line);
    const std::string name = read_new_name(in, words);
    const std::string file = words.word("a DAG file");
    scope inner{name + '+', words.accept("DIR") ? path_from(in.folder, words.word("a folder")) : in.folder,
                true};
    words.finish();
    const std::string path = path_from(inner.folder, file);
    statements lines;
    files_.gather(lines, inner, path, file, &line.where);

    const auto first = static_cast<node_index>(made().nodes.size());
    files_.enter(path, &line.where);
    build(inner, lines);
    files_.leave();
    splice& ends = whole_.splices[name];
    for (node_index each = first; each < made().nodes.size(); ++each) {
      if (!has_parent_[each]) ends.initial.push_back(each);
      if (!has_child_[each]) ends.terminal.push_back(each);
    }
    if (first == made().nodes.size()) words.fail(fmt::format("{} has no nodes", file));
  }

  void add_dependency(const scope& in, const statement& line) {
    word_reader words(line);
    dependency added;
    added.weak = line.command == "WEAK";
    if (added.weak && !words.accept("PARENT")) words.fail("WEAK needs PARENT");
    const auto read_into = [&](std::vector<node_index>& side, std::vector<node_index> splice::*end) {
      const std::string name = words.word("CHILD and at least one child");
      if (const auto found = whole_.splices.find(in.prefix + name); found != whole_.splices.end()) {
        const std::vector<node_index>& members = found->second.*end;
        whole_.count_references(members.size(), line.where);
        side.insert(side.end(), members.begin(), members.end());
        return;
      }
      whole_.count_references(1, line.where);
      side.push_back(whole_.find_node(in, name, line.where));
      if (side.back() == made().final_node) words.fail("the FINAL node can have no parent and no child");
    };
    while (!words.accept("CHILD")) read_into(added.parents, &splice::terminal);
    if (added.parents.empty()) words.fail("PARENT needs at least one parent");
    while (added.children.empty() || !words.done()) read_into(added.children, &splice::initial);
    for (const node_index parent : added.parents) has_child_[parent] = true;
    for (const node_index child : added.children) has_parent_[child] = true;
    made().dependencies.push_back(std::move(added));
    whole_.dependency_places.push_back(line.where);
  }

  void read_rescue(const std::string& path) {
    for (const statement& line :
         read_statements(files_.read(path, nullptr), whole_.file_names.emplace_back(path))) {
      if (line.command != "DONE" && line.command != "RETRY")
        line.where.fail("a rescue file holds only DONE and RETRY");
      // The DAG file may have lost a node since.
      if (const std::string name = word_reader(line).word("a node's name"); !whole_.nodes.contains(name)) {
        whole_.warn(line, fmt::format("there is no node '{}' any more", submit::excerpt(name)));
      } else {
        apply_node_command(whole_, {}, line);
      }
    }
  }

  const request& asked_;
  draft whole_;
  loaded result_;
  sources files_{whole_};
  std::unordered_map<std::string, std::uint32_t> folders_;
  /// Submit files, and DAG files.
  std::array<std::unordered_map<std::string, std::uint32_t>, 2> described_;
  std::vector<bool> has_parent_;
  std::vector<bool> has_child_;
};

}  // namespace

loaded load(const request& asked, const std::string& site_knobs) {
  return loader(asked).run(site_knobs);
}

}  // namespace troupe::dag
