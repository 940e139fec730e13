#include "runtime/dag/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <system_error>

#include "runtime/config/knobs.hpp"
#include "runtime/dag/draft.hpp"
#include "runtime/dag/knobs.hpp"
#include "runtime/submit/advice.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

using submit::path_from;
using statements = std::vector<statement>;

constexpr std::string_view command_names[] = {
    "JOB",      "PARENT",   "VARS",    "SCRIPT", "RETRY", "ABORT-DAG-ON", "PRE_SKIP",
    "PRIORITY", "CATEGORY", "MAXJOBS", "SPLICE", "FINAL", "SUBDAG",       "SUBMIT-DESCRIPTION",
    "INCLUDE",  "CONFIG",   "DONE",    "DOT",    "ENV",   "SET_JOB_ATTR", "NODE_STATUS_FILE"};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [word](std::string_view each) { return iequals(each, word); });
}

std::string_view folder_part(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

/// As in DAGMan, a file's nodes exist before its other commands are read, so the order of lines is free.
class loader {
public:
  explicit loader(const request& asked) : asked_(asked) {}

  loaded run(const std::string& site_knobs) {
    std::vector<std::pair<scope, statements>> roots;
    if (!asked_.config_file.empty()) config_path_ = path_from(asked_.folder, asked_.config_file);
    for (const std::string& file : asked_.files) {
      const std::string path = path_from(asked_.folder, file);
      scope root{asked_.files.size() > 1 ? fmt::format("{}.", roots.size()) : "",
                 asked_.use_dag_dir.value_or(false) ? std::string(folder_part(path)) : asked_.folder};
      statements lines;
      gather(lines, root, path, file, nullptr);
      for (const statement& line : lines) {
        if (line.command == "CONFIG") note_config(root, line);
      }
      roots.emplace_back(std::move(root), std::move(lines));
    }
    const config::settings knobs = configure(site_knobs);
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
  void warn(const statement& line, std::string_view text) {
    constexpr std::size_t most = 100;
    if (whole_.warnings.size() < most) whole_.warnings.push_back(line.where.remark(text));
  }

  /// `cause` is the command that names the file, if one does.
  std::string read(const std::string& path, const place* cause) {
    try {
      std::string bytes = read_file(path);
      text_bytes_ += bytes.size();
      if (text_bytes_ > max_text_bytes || ++files_ > max_files) {
        throw input_error(
            fmt::format("the workflow reads more than {} files or {} MiB", max_files, max_text_bytes >> 20));
      }
      return bytes;
    } catch (const std::runtime_error& fault) {
      if (cause) cause->fail(fault.what());
      throw input_error(fault.what());
    }
  }

  void enter(const std::string& path, const place* cause) {
    if (std::ranges::count(open_files_, path) > 0) cause->fail(fmt::format("{} includes itself", path));
    if (open_files_.size() == max_file_depth)
      cause->fail(fmt::format("includes and splices nest more than {} deep", max_file_depth));
    open_files_.push_back(path);
  }

  /// Appends a file's statements, with those of the files that it includes in their places.
  void gather(statements& into, const scope& in, const std::string& path, const std::string& name,
              const place* cause) {
    enter(path, cause);
    for (statement& line : read_statements(read(path, cause), whole_.file_names.emplace_back(name))) {
      if (line.command != "INCLUDE") {
        into.push_back(std::move(line));
        continue;
      }
      word_reader words(line);
      const std::string included = words.word("a file");
      words.finish();
      gather(into, in, path_from(in.folder, included), included, &line.where);
    }
    open_files_.pop_back();
  }

  void note_config(const scope& in, const statement& line) {
    word_reader words(line);
    const std::string path = path_from(in.folder, words.word("a file"));
    words.finish();
    if (!config_path_.empty() && config_path_ != path)
      words.fail(fmt::format("a workflow has one configuration file, and {} is named already", config_path_));
    config_path_ = path;
    config_place_ = line.where;
  }

  /// The faults of a CONFIG file show when it is read alone, with its own line numbers.
  std::string read_config() {
    std::string text =
        config::plain_text(read(config_path_, config_place_ ? &*config_place_ : nullptr), config_path_);
    try {
      const auto alone = config::settings::from_text(text);
      const config::name_set helpers = alone.referenced_names();
      for (const config::definition& each : alone.definitions()) {
        if ((istarts_with(each.name, "DAGMAN_") && config::find_knob(each.name)) ||
            helpers.contains(each.name))
          continue;
        whole_.warnings.push_back(
            fmt::format("{}, line {}: {} has no effect in Troupe", config_path_, each.where.line, each.name));
      }
      apply_knobs(alone);
    } catch (const input_error& fault) {
      std::string cause = fault.what();
      constexpr std::string_view nameless = "<Text>";
      if (cause.starts_with(nameless)) cause.replace(0, nameless.size(), config_path_);
      throw input_error(cause);
    }
    return text;
  }

  config::settings configure(const std::string& site_knobs) {
    auto knobs = config::settings::from_text(site_knobs + knob_text(asked_.environment) +
                                             (config_path_.empty() ? "" : read_config()));
    apply_knobs(knobs);
    return knobs;
  }

  void apply_knobs(const config::settings& knobs) {
    const auto count = [&](const char* knob) { return static_cast<int>(knobs.integer(knob, 0, INT_MAX)); };
    made().limits = {count("DAGMAN_MAX_JOBS_SUBMITTED"),
                     count("DAGMAN_MAX_JOBS_IDLE"),
                     {count("DAGMAN_MAX_PRE_SCRIPTS"), count("DAGMAN_MAX_POST_SCRIPTS"),
                      count("DAGMAN_MAX_HOLD_SCRIPTS")}};
    made().always_runs_post = asked_.always_run_post.value_or(knobs.boolean("DAGMAN_ALWAYS_RUN_POST"));
    made().resets_retries = knobs.boolean("DAGMAN_RESET_RETRIES_UPON_RESCUE");
    whole_.appends_variables = knobs.boolean("DAGMAN_DEFAULT_APPEND_VARS");
    whole_.usual_node.tolerance = count("DAGMAN_NODE_JOB_FAILURE_TOLERANCE");
    whole_.usual_node.fails_fast = knobs.boolean("DAGMAN_REMOVE_JOB_LIST_ON_FAILURE");
  }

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
        apply_other(in, line);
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
    gather(lines, inner, path, file, &line.where);

    const auto first = static_cast<node_index>(made().nodes.size());
    enter(path, &line.where);
    build(inner, lines);
    open_files_.pop_back();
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

  void apply_other(const scope& in, const statement& line) {
    word_reader words(line);
    const std::string& command = line.command;
    if (command == "REJECT") words.fail("REJECT forbids running this file");
    if (is_among(command, {"SERVICE", "PROVISIONER", "CONNECT", "PIN_IN", "PIN_OUT"}))
      words.fail(fmt::format("Troupe cannot do {} yet", command));
    if (is_among(command, {"JOBSTATE_LOG", "SAVE_POINT_FILE"}))
      return warn(line, command + " has no effect in Troupe: the file is not written");
    if (!is_among(command, {"CONFIG", "DOT", "NODE_STATUS_FILE", "ENV", "SET_JOB_ATTR"}))
      refuse_unknown(line);
    if (in.is_splice) return warn(line, command + " has no effect in a splice");
    if (command == "DOT") read_dot(in, line);
    if (command == "NODE_STATUS_FILE") read_status_file(in, words);
    if (command == "ENV") read_environment(words);
    if (command == "SET_JOB_ATTR") {
      if (line.rest.find('=') == std::string::npos) words.fail("SET_JOB_ATTR needs NAME = VALUE");
      result_.job_commands.push_back("MY." + line.rest);
    }
  }

  [[noreturn]] static void refuse_unknown(const statement& line) {
    std::string cause = fmt::format("there is no command '{}'", submit::excerpt(line.command));
    if (line.rest.starts_with('=') || line.command.find('=') != std::string::npos) {
      cause += ". This looks like a submit file";
    } else if (const auto near = nearest_name(line.command, command_names)) {
      cause += fmt::format(". Did you mean '{}'?", *near);
    }
    line.where.fail(cause);
  }

  void read_dot(const scope& in, const statement& line) {
    word_reader words(line);
    dot_file dot{.path = path_from(in.folder, words.word("a file"))};
    while (!words.done()) {
      if (words.accept("UPDATE")) {
        dot.updates = true;
      } else if (words.accept("DONT_OVERWRITE")) {
        dot.overwrites = false;
      } else if (words.accept("INCLUDE")) {
        dot.header = read(path_from(in.folder, words.word("a file after INCLUDE")), &line.where);
      } else if (!words.accept("DONT_UPDATE") && !words.accept("OVERWRITE")) {
        words.finish();
      }
    }
    made().dot = std::move(dot);
  }

  void read_status_file(const scope& in, word_reader& words) {
    status_file status{.path = path_from(in.folder, words.word("a file"))};
    status.always_updates = words.accept("ALWAYS_UPDATE");
    if (!words.done()) status.interval_seconds = words.integer("the seconds between updates", 0);
    status.always_updates = words.accept("ALWAYS_UPDATE") || status.always_updates;
    words.finish();
    if (!made().status) made().status = std::move(status);
  }

  void read_environment(word_reader& words) {
    const bool gets = words.accept("GET");
    if ((!gets && !words.accept("SET")) || words.done())
      words.fail("ENV needs GET and names, or SET and values");
    try {
      std::ranges::move(gets ? split_list(words.take_rest()) : parse_variable_list(words.take_rest()),
                        std::back_inserter(gets ? result_.wanted_variables : result_.set_variables));
    } catch (const input_error& fault) {
      words.fail(fault.what());
    }
  }

  void read_rescue(const std::string& path) {
    for (const statement& line : read_statements(read(path, nullptr), whole_.file_names.emplace_back(path))) {
      if (line.command != "DONE" && line.command != "RETRY")
        line.where.fail("a rescue file holds only DONE and RETRY");
      // The DAG file may have lost a node since.
      if (const std::string name = word_reader(line).word("a node's name"); !whole_.nodes.contains(name)) {
        warn(line, fmt::format("there is no node '{}' any more", submit::excerpt(name)));
      } else {
        apply_node_command(whole_, {}, line);
      }
    }
  }

  const request& asked_;
  draft whole_;
  loaded result_;
  std::string config_path_;
  std::optional<place> config_place_;
  std::vector<std::string> open_files_;
  std::size_t text_bytes_ = 0;
  std::size_t files_ = 0;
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
