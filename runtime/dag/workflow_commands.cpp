#include "runtime/dag/workflow_commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/submit/advice.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

constexpr std::string_view command_names[] = {
    "JOB",      "PARENT",   "VARS",    "SCRIPT", "RETRY", "ABORT-DAG-ON", "PRE_SKIP",
    "PRIORITY", "CATEGORY", "MAXJOBS", "SPLICE", "FINAL", "SUBDAG",       "SUBMIT-DESCRIPTION",
    "INCLUDE",  "CONFIG",   "DONE",    "DOT",    "ENV",   "SET_JOB_ATTR", "NODE_STATUS_FILE"};

[[noreturn]] void refuse_unknown(const statement& line) {
  std::string cause = fmt::format("there is no command '{}'", submit::excerpt(line.command));
  if (line.rest.starts_with('=') || line.command.find('=') != std::string::npos) {
    cause += ". This looks like a submit file";
  } else if (const auto near = nearest_name(line.command, command_names)) {
    cause += fmt::format(". Did you mean '{}'?", *near);
  }
  line.where.fail(cause);
}

dot_file read_dot(sources& files, const scope& in, const statement& line) {
  word_reader words(line);
  dot_file dot{.path = submit::path_from(in.folder, words.word("a file"))};
  while (!words.done()) {
    if (words.accept("UPDATE")) {
      dot.updates = true;
    } else if (words.accept("DONT_OVERWRITE")) {
      dot.overwrites = false;
    } else if (words.accept("INCLUDE")) {
      dot.header = files.read(submit::path_from(in.folder, words.word("a file after INCLUDE")), &line.where);
    } else if (!words.accept("DONT_UPDATE") && !words.accept("OVERWRITE")) {
      words.finish();
    }
  }
  return dot;
}

void read_status_file(plan& made, const scope& in, word_reader& words) {
  status_file status{.path = submit::path_from(in.folder, words.word("a file"))};
  status.always_updates = words.accept("ALWAYS_UPDATE");
  if (!words.done()) status.interval_seconds = words.integer("the seconds between updates", 0);
  status.always_updates = words.accept("ALWAYS_UPDATE") || status.always_updates;
  words.finish();
  if (!made.status) made.status = std::move(status);
}

void read_environment(loaded& result, word_reader& words) {
  const bool gets = words.accept("GET");
  if ((!gets && !words.accept("SET")) || words.done())
    words.fail("ENV needs GET and names, or SET and values");
  try {
    std::ranges::move(gets ? split_list(words.take_rest()) : parse_variable_list(words.take_rest()),
                      std::back_inserter(gets ? result.wanted_variables : result.set_variables));
  } catch (const input_error& fault) {
    words.fail(fault.what());
  }
}

}  // namespace

void apply_workflow_command(draft& whole, sources& files, loaded& result, const scope& in,
                            const statement& line) {
  word_reader words(line);
  const std::string& command = line.command;
  if (command == "REJECT") words.fail("REJECT forbids running this file");
  if (is_among(command, {"SERVICE", "PROVISIONER", "CONNECT", "PIN_IN", "PIN_OUT"}))
    words.fail(fmt::format("Troupe cannot do {} yet", command));
  if (is_among(command, {"JOBSTATE_LOG", "SAVE_POINT_FILE"}))
    return whole.warn(line, command + " has no effect in Troupe: the file is not written");
  if (!is_among(command, {"CONFIG", "DOT", "NODE_STATUS_FILE", "ENV", "SET_JOB_ATTR"})) refuse_unknown(line);
  if (in.is_splice) return whole.warn(line, command + " has no effect in a splice");
  if (command == "DOT") whole.made.dot = read_dot(files, in, line);
  if (command == "NODE_STATUS_FILE") read_status_file(whole.made, in, words);
  if (command == "ENV") read_environment(result, words);
  if (command == "SET_JOB_ATTR") {
    if (line.rest.find('=') == std::string::npos) words.fail("SET_JOB_ATTR needs NAME = VALUE");
    result.job_commands.push_back("MY." + line.rest);
  }
}

}  // namespace troupe::dag
