#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "runtime/classad/words.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

bool starts_as_crlf_script(const std::string& path) {
  const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> start{};
  const ssize_t size = file ? ::read(file.get(), start.data(), start.size()) : 0;
  const std::string_view text(start.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  const auto line_end = text.find('\n');
  return text.starts_with("#!") && line_end != std::string_view::npos && text[line_end - 1] == '\r';
}

void check_executable(job_draft& job, const command& executable, const std::string& path) {
  const auto leniency = job.find({"skip_filechecks"});
  bool only_warn = leniency && iequals(leniency->text, "warn");
  std::string fault;
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) {
    fault = fmt::format("cannot access {}: {}", path, std::strerror(errno));
    if (executable.text.find('/') == std::string::npos) fault += ". PATH is not searched";
  } else if (!S_ISREG(facts.st_mode)) {
    fault = fmt::format("{} is not a file", path);
  } else if (facts.st_size == 0) {
    fault = fmt::format("{} is empty", path);
  } else if (starts_as_crlf_script(path)) {
    fault =
        "the script has CRLF (Windows) line ends, so its #! line names no program. Convert it with dos2unix";
    only_warn = only_warn || job.given().file->allow_crlf_script;
  } else {
    return;
  }
  if (!only_warn) executable.reject(fault);
  job.warn(executable, fault);
}

/// The submit machine's own /bin/cat would seldom run in another system's image, and is seldom meant.
bool is_program_of_image(job_draft& job, const std::string& path) {
  if (!path.starts_with('/') || !(job.has("WantDocker") || job.has("WantContainer"))) return false;
  constexpr std::array system_folders{"/bin/", "/sbin/", "/usr/"};
  return std::ranges::any_of(system_folders, [&](const char* folder) { return path.starts_with(folder); }) ||
         (job.may_look_around() && path.find("$$") == std::string::npos && ::access(path.c_str(), F_OK) != 0);
}

bool transfers_executable(job_draft& job, const std::optional<command>& executable) {
  const auto given = job.find({"transfer_executable", "TransferExecutable"});
  if (!given && executable && is_program_of_image(job, executable->text)) return false;
  return !given || !(istarts_with(given->text, "f") || iequals(given->text, "no") || given->text == "0");
}

/// Applies a parser of arguments.hpp, and names the command in what it throws.
std::vector<std::string> words_of(job_draft& job, const command& given,
                                  std::vector<std::string> (*parse)(std::string_view)) {
  if (has_typographic_quote(given.text)) {
    if (has_typographic_quote(given.text.substr(0, 3)))
      given.reject("the value cannot start with this quote");
    job.warn(given, "a typographic (curly) quote groups no words, and reaches the job as it is");
  }
  try {
    return parse(given.text);
  } catch (const input_error& error) {
    given.reject(error.what());
  }
}

/// `patterns` may hold `*`. One that starts with `!` excludes; with no other kind, the rest is included.
std::vector<std::string> inherited_variables(const submitter& who, const std::vector<std::string>& patterns) {
  const bool only_excludes =
      std::ranges::all_of(patterns, [](const auto& each) { return each.starts_with('!'); });
  std::vector<std::string> entries;
  for (const std::string& entry : who.environment ? *who.environment : config::own_environment()) {
    const std::string name(entry.substr(0, entry.find('=')));
    // A line end would break the long form of the ad, which tools parse.
    if (name.empty() || name == entry || entry.find('\n') != std::string_view::npos) continue;
    bool included = only_excludes;
    bool excluded = false;
    for (const std::string& pattern : patterns) {
      const bool excludes = pattern.starts_with('!');
      if (::fnmatch(pattern.c_str() + (excludes ? 1 : 0), name.c_str(), FNM_CASEFOLD) == 0) {
        (excludes ? excluded : included) = true;
      }
    }
    if (included && !excluded) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<std::string> variables_from_getenv(job_draft& job) {
  const auto given = job.find({"getenv", "get_env"});
  if (!given) return {};
  const auto everything = job.constant(*given).as_bool();
  if (everything == false) return {};
  if (!job.may_look_around()) given->reject("the server's environment is not yours. Use `environment`");
  if (everything) {
    if (job.given().configured.boolean("SUBMIT_ALLOW_GETENV"))
      return inherited_variables(job.given().who, {});
    given->reject("SUBMIT_ALLOW_GETENV is false, so name the variables that the job needs");
  }
  if (has_trailing_comment(given->text)) given->reject("must be true, false or names of variables");
  if (iequals(given->text, "yes")) job.warn(*given, "this names one variable. For all of them, write true");
  return inherited_variables(job.given().who, split_list(given->text, ",; \t\r\n"));
}

}  // namespace

void set_universe(job_draft& job) {
  auto given = job.find({"universe", "JobUniverse"});
  if (!given) given = job.knob_as_command("DEFAULT_UNIVERSE");
  universe chosen = universe::vanilla;
  if (given && iequals(given->text, "docker")) {
    job.set("WantDocker", true);
  } else if (given && iequals(given->text, "container")) {
    job.set("WantContainer", true);
  } else if (given) {
    const auto named = universe_named(given->text);
    if (!named) {
      constexpr std::array<std::string_view, 9> names{"vanilla", "local", "scheduler", "docker",  "container",
                                                      "grid",    "java",  "vm",        "parallel"};
      given->reject(fmt::format("there is no such universe. Did you mean '{}'?",
                                nearest_name(given->text, names).value_or("vanilla")));
    }
    chosen = *named;
  }
  job.set("JobUniverse", static_cast<int>(chosen));
}

void set_folder(job_draft& job) {
  const std::string& start = job.given().who.folder;
  const auto given = job.find({"initialdir", "Iwd", "initial_dir", "job_iwd"});
  const std::string folder = given ? path_from(start, given->text) : start;
  if (given && folder.size() >= PATH_MAX)
    given->reject(fmt::format("a path must be shorter than {} bytes", PATH_MAX));
  if (given && job.may_look_around() && ::access((folder + "/").c_str(), X_OK) != 0) {
    given->reject(fmt::format("cannot enter the folder {}: {}", folder, std::strerror(errno)));
  }
  job.set("Iwd", folder);
}

void set_executable(job_draft& job) {
  const auto given = job.find({"executable", "Cmd"});
  const bool transfer = transfers_executable(job, given);
  if (const auto shell = job.find({"shell"})) {
    if (given) job.warn(*given, "`shell` takes its place");
    job.set("Cmd", "/bin/sh");
    job.set("TransferExecutable", false);
    return;
  }
  const bool has_own_program = job.has("WantDocker") || job.has("WantContainer") ||
                               job.job_universe() == universe::vm || job.has("EC2AmiID") ||
                               job.has("GceImage") || job.has("AzureImage");
  if (!given && !has_own_program) {
    if (job.find({"MY.Cmd"}) || job.has("Cmd")) return;
    throw no_executable();
  }
  if (!given || !transfer || job.job_universe() == universe::vm) {
    job.set("Cmd", given ? given->text : "");
    job.set("TransferExecutable", false);
    return;
  }
  if (!url_scheme(given->text).empty()) {
    job.set("Cmd", given->text);
    return;
  }
  const std::string path =
      path_from(job.given().file != nullptr ? job.given().who.folder : job.text_of("Iwd"), given->text);
  if (job.may_look_around() && path.find("$$") == std::string::npos) check_executable(job, *given, path);
  job.require_on_shelf(*given, path);
  job.set("Cmd", path);
}

void set_arguments(job_draft& job) {
  static const classad::name new_form{"Arguments"};
  static const classad::name old_form{"Args"};
  const auto given = job.find({"arguments", "Args", "arguments2"});
  if (const auto shell = job.find({"shell"})) {
    if (given) job.warn(*given, "`shell` takes its place");
    job.set(new_form, classad::join_words(std::array<std::string, 2>{"-c", shell->text}));
    return;
  }
  if (!given) {
    // An empty Arguments would hide the Args that `+Args` sets.
    if (!job.find({"MY.Args"}) && !job.has(new_form) && !job.has(old_form)) job.set(new_form, "");
    return;
  }
  const std::vector<std::string> words = words_of(job, *given, parse_arguments);
  if (is_new_syntax(given->text)) {
    job.set(new_form, classad::join_words(words));
    return;
  }
  if (std::ranges::find(words, "#") != words.end()) {
    job.warn(*given, "the # and what follows reach the job. A comment needs a line of its own");
  }
  job.set(old_form, fmt::to_string(fmt::join(words, " ")));
}

void set_environment(job_draft& job) {
  std::vector<std::string> entries = variables_from_getenv(job);
  const auto given = job.find({"environment", "env", "environment2"});
  if (given) {
    std::ranges::move(words_of(job, *given, parse_environment), std::back_inserter(entries));
    drop_repeated_variables(entries);
  } else if (entries.empty() && (job.find({"MY.Env"}) || job.has("Environment") || job.has("Env"))) {
    return;
  }
  job.set("Environment", classad::join_words(entries));
}

}  // namespace troupe::submit
