#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/classad/ad.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/config/knob_store.hpp"
#include "runtime/config/knobs.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/config/statements.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/config/templates.hpp"
#include "runtime/system/error.hpp"

namespace troupe::config {

namespace {

namespace fs = std::filesystem;

std::string environment_value(const char* name) {
  return local_surroundings().variable(name).value_or("");
}

fs::path personal_folder() {
  if (const fs::path state = environment_value("XDG_STATE_HOME"); state.is_absolute())
    return state / "troupe";
  if (const fs::path home = environment_value("HOME"); home.is_absolute())
    return home / ".local/state/troupe";
  throw input_error(
      "a personal pool needs a folder: set HOME or XDG_STATE_HOME, or name a file in TROUPE_CONFIG");
}

}  // namespace

/// Fills a store, while reading the knobs that steer the loading back from it.
class settings::loader {
public:
  loader(surroundings& outside, std::string_view subsystem, std::string_view local_name)
      : store_(std::make_shared<knob_store>()), result_(store_, subsystem, local_name) {
    store_->outside = &outside;
    language_.find_template = find_template;
    language_.prefixes = {"MASTER",
                          "COLLECTOR",
                          "NEGOTIATOR",
                          "SCHEDD",
                          "SHADOW",
                          "STARTD",
                          "STARTER",
                          "SUBMIT",
                          "TOOL",
                          std::string(subsystem),
                          std::string(local_name)};
  }

  const settings& result() const { return result_; }

  void read_text(std::string bytes, std::string name) {
    name_set asked;
    knob_view view(*store_, result_.subsystem_, result_.local_name_, &asked);
    statement_reader reader(std::move(bytes), std::move(name), view, *store_->outside, language_);
    while (auto next = reader.next()) {
      note_file(next->where.file);
      asked.erase(next->name);
      store_->read_while_loading.merge(asked);
      if (next->type == statement::kind::warning) {
        store_->warnings.push_back(fmt::format("{}: {}", to_string(next->where), next->value));
      } else {
        define({next->name, std::move(next->value), std::move(next->where), std::move(next->from_template)});
      }
    }
    store_->read_while_loading.merge(asked);
  }

  /// A file, or a folder laid out as /etc/troupe is; then the local files that it names.
  void read_root(const fs::path& root) {
    if (fs::is_directory(root)) {
      preset("CONFIG_ROOT", fs::absolute(root).native());
      preset("LOCAL_CONFIG_DIR", (root / "config.d").native());
      read_source(root / "troupe.conf");
    } else {
      preset("CONFIG_ROOT", fs::absolute(root).parent_path().native());
      if (!read_source(root))
        throw input_error(fmt::format("the configuration {} does not exist", root.native()));
    }
    read_local_folders();
    read_local_files();
    read_local_folders();
  }

  void become_personal() {
    store_->personal = true;
    store_->definitions.clear();
    if (environment_value("_CONDOR_LOCAL_DIR").empty()) preset("LOCAL_DIR", personal_folder().native());
    preset("DAEMON_LIST", "MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD");
    preset("CONDOR_HOST", "127.0.0.1");
  }

  void read_environment() {
    constexpr std::string_view prefix = "_CONDOR_";
    for (char** entry = environ; *entry; ++entry) {
      if (**entry != '_' || !istarts_with(*entry, prefix)) continue;
      const auto [name, value] = cut_at(std::string_view(*entry).substr(prefix.size()), '=');
      if (!is_macro_name(name) || !value) continue;
      knob_view view(*store_, result_.subsystem_, result_.local_name_);
      define({std::string(name),
              expand_self(name, trim(*value), view, *store_->outside),
              {"<Environment>", 0},
              ""});
    }
  }

  /// A node that has joined is no personal pool, even without a configuration.
  void read_invitation() {
    for (definition& given : joined_definitions(result_)) {
      store_->personal = false;
      given.where = {"<Invitation>", 0};
      define(std::move(given));
    }
  }

private:
  void define(definition made) {
    definition& stored = store_->definitions[made.name];
    stored = std::move(made);
  }

  void preset(const char* name, std::string_view text) {
    define({name, as_literal(text), {"<Detected>", 0}, ""});
    store_->read_while_loading.emplace(name);
  }

  void note_file(const std::string& name) {
    if (sources_read_.insert(name).second) store_->files.push_back(name);
  }

  /// Reads a file, or the output of a command that ends in a bar. False if the file does not exist.
  bool read_source(const std::string& source) {
    auto bytes = source.ends_with('|') ? store_->outside->command_output(source.substr(0, source.size() - 1))
                                       : store_->outside->file(source);
    if (!bytes) return false;
    note_file(source);
    read_text(std::move(*bytes), source);
    return true;
  }

  bool excluded(const std::string& file_name) const {
    constexpr std::string_view knob = "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP";
    const auto pattern = result_.find(knob);
    if (!pattern) return false;
    // Setting up a regular expression takes longer than all the rest, and the default lets usual names pass.
    std::string_view stem = file_name;
    if (stem.ends_with(".conf") || stem.ends_with(".config")) stem = stem.substr(0, stem.rfind('.'));
    const bool usual = !stem.empty() && stem.find_first_of(".#~") == std::string_view::npos;
    if (usual && *pattern == find_knob(knob)->default_value) return false;
    static const classad::expr test = classad::parse_expr("regexp(Pattern, File)");
    const auto verdict = classad::evaluate(test, {{"Pattern", *pattern}, {"File", file_name}}).as_bool();
    if (!verdict) result_.reject(knob, "it is not a regular expression");
    return *verdict;
  }

  void read_local_folders() {
    for (const std::string& folder : result_.list("LOCAL_CONFIG_DIR")) {
      if (!folders_read_.insert(folder).second) continue;
      std::error_code failure;
      std::set<std::string> files;
      for (const auto& entry : fs::directory_iterator(folder, failure)) {
        if (!entry.is_directory() && !excluded(entry.path().filename())) files.insert(entry.path());
      }
      if (failure && failure != std::errc::no_such_file_or_directory) {
        result_.reject("LOCAL_CONFIG_DIR", fmt::format("cannot list {}: {}", folder, failure.message()));
      }
      for (const std::string& file : files) read_source(file);
    }
  }

  /// Each file may change the list, so it is taken anew after each.
  void read_local_files() {
    constexpr std::string_view knob = "LOCAL_CONFIG_FILE";
    for (std::set<std::string> done; done.size() < max_includes;) {
      const std::string value = result_.string(knob);
      const auto sources = value.ends_with('|') ? std::vector{value} : split_list(value);
      const auto next = std::ranges::find_if(sources, [&](const auto& each) { return !done.contains(each); });
      if (next == sources.end()) return;
      done.insert(*next);
      if (!read_source(*next) && result_.boolean("REQUIRE_LOCAL_CONFIG_FILE")) {
        result_.reject(knob, fmt::format("{} does not exist", *next));
      }
    }
    result_.reject(knob, fmt::format("it leads to more than the limit of {} files", max_includes));
  }

  std::shared_ptr<knob_store> store_;
  settings result_;
  dialect language_;
  std::set<std::string> sources_read_;
  std::set<std::string> folders_read_;
};

settings settings::load(std::string_view subsystem, std::string_view local_name) {
  std::string root = environment_value("TROUPE_CONFIG");
  if (root.empty()) root = environment_value("CONDOR_CONFIG");
  loader loading(local_surroundings(), subsystem, local_name);
  if (root.empty()) {
    if (const fs::path site = "/etc/troupe"; fs::is_directory(site)) loading.read_root(site);
    if (loading.result().files().empty()) loading.become_personal();
  } else if (!iequals(root, "ONLY_ENV")) {
    loading.read_root(root);
  }
  loading.read_environment();
  loading.read_invitation();
  return loading.result();
}

settings settings::load_file(const fs::path& root, std::string_view subsystem, std::string_view local_name) {
  loader loading(local_surroundings(), subsystem, local_name);
  loading.read_root(root);
  loading.read_environment();
  return loading.result();
}

settings settings::from_text(std::string_view text, std::string_view subsystem) {
  loader loading(sealed_surroundings(), subsystem, "");
  loading.read_text(std::string(text), "<Text>");
  return loading.result();
}

}  // namespace troupe::config
