#include "cli/bridge/batch_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/bridge/program.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/arguments.hpp"

namespace troupe::cli {

namespace {

/// The first command ends sbatch's search for #SBATCH lines, so none in a user's text counts.
///
/// A shell gives 128 + N both for that exit code and for the signal N, but announces only the signal.
constexpr const char* script_form = R"sh(#!/bin/sh
record={record}
mkdir "$record/{claim}" 2>/dev/null || {{ test -d "$record/{claim}"; exit; }}
folder={folder} program={program} input={input} output={output} error={error}
finish() {{
  printf '%s\n' "$2" >"$record/draft" && sync "$record/draft" && mv "$record/draft" "$record/{ending}"
  exit "$1"
}}
cd "$folder" || finish 1 "hold 14 Cannot enter the folder $folder"
test -r "$input" || finish 1 "hold 8 Cannot read the input $input"
true >"$output" || finish 1 "hold 7 Cannot write the output $output"
true >"$error" || finish 1 "hold 7 Cannot write the error output $error"
test -f "$program" && test -x "$program" || finish 1 "hold 6 Cannot run $program: it is no executable file"
trap 'exit 143' TERM
run() {{
  (
    exec <"$input" >>"$output" 2>>"$error"
    set -- "$program"{arguments}
{exports}    exec {through}"$@"
  )
}}
run 2>"$record/notice"
status=$?
sync "$output" "$error" 2>/dev/null
if test "$status" -gt 128 && test -s "$record/notice"; then finish "$status" "signal $((status - 128))"; fi
finish "$status" "exit $status"
)sh";

/// The rest are the shell's own, or have no name that it takes.
bool shell_can_export(std::string_view name) {
  constexpr std::array<std::string_view, 9> special{"UID",    "EUID",   "PPID",   "SHELLOPTS", "OPTIND",
                                                    "LINENO", "RANDOM", "GROUPS", "SECONDS"};
  constexpr std::string_view digits = "0123456789";
  const auto is_plain = [&](char next) {
    return next == '_' || digits.find(next) != std::string_view::npos || (next >= 'a' && next <= 'z') ||
           (next >= 'A' && next <= 'Z');
  };
  return name.find_first_not_of(digits) == 0 && std::ranges::all_of(name, is_plain) &&
         !name.starts_with("BASH") && std::ranges::count(special, name) == 0;
}

}  // namespace

std::string batch_script(const classad::ad& job, const actors::job_paths& paths, const job_record& record) {
  const std::string& folder = paths.working_folder;
  std::string arguments;
  for (const std::string& word : submit::arguments_of(job)) arguments += ' ' + shell_word(word);

  // A value on a command line would show in `ps`, so `env` gets only what the shell cannot set.
  std::string exports;
  std::string through;
  std::vector<std::string> variables = submit::environment_of(job, folder);
  variables.push_back("_CONDOR_JOB_IWD=" + folder);
  for (const std::string& entry : variables) {
    if (shell_can_export(entry.substr(0, entry.find('=')))) {
      exports += fmt::format("    export {}\n", shell_word(entry));
    } else {
      through += shell_word(entry) + ' ';
    }
  }
  // `nice` keeps `env` from taking a program with = in its path for a variable.
  if (!through.empty()) through = fmt::format("/usr/bin/env -- {}/usr/bin/nice -n 0 ", through);

  const auto file = [&](const std::string& path) {
    return shell_word(path.empty() ? "/dev/null" : process::join_path(folder, path));
  };
  return fmt::format(script_form, fmt::arg("record", shell_word(record.folder().native())),
                     fmt::arg("claim", job_record::claim), fmt::arg("ending", job_record::ending),
                     fmt::arg("folder", shell_word(folder)), fmt::arg("program", file(paths.executable)),
                     fmt::arg("input", file(paths.input)), fmt::arg("output", file(paths.output)),
                     fmt::arg("error", file(paths.error)), fmt::arg("arguments", arguments),
                     fmt::arg("exports", exports), fmt::arg("through", through));
}

}  // namespace troupe::cli
