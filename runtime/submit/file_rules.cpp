#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

constexpr std::string_view null_file = "/dev/null";

/// The commands and attributes of one of a job's three standard streams.
struct stream_names {
  std::string_view file_command;
  std::string_view file_alias;
  classad::name file;
  std::string_view transfer_command;
  classad::name transfer;
  std::string_view stream_command;
  classad::name stream;
};

void set_stream(job_draft& job, const stream_names& names) {
  const auto given = job.find({names.file_command, names.file_alias});
  const bool transfer = job.boolean({names.transfer_command, names.transfer.text()}).value_or(true);
  const bool stream = job.boolean({names.stream_command, names.stream.text()}).value_or(false);
  if (given) warn_of_odd_path(job, *given);
  job.set(names.file, given ? given->text : null_file);
  if (given && given->text != null_file && transfer) {
    job.set(names.stream, stream);
  } else {
    job.set(names.transfer, false);
  }
}

std::string normal_file_list(const command& given) {
  return fmt::to_string(fmt::join(parse_file_list(given.unquoted()), ","));
}

/// A job's own plugins travel as its inputs.
void add_plugins(job_draft& job, std::string& inputs) {
  const auto given = job.find({"transfer_plugins", "TransferPlugins"});
  if (!given) return;
  std::vector<own_plugin> plugins;
  try {
    plugins = parse_plugins(given->unquoted());
  } catch (const input_error& error) {
    given->reject(error.what());
  }
  for (const own_plugin& each : plugins) {
    job.require_on_shelf(*given, path_from(job.text_of("Iwd"), each.path));
    if (std::ranges::count(parse_file_list(inputs), each.path) == 0)
      inputs += (inputs.empty() ? "" : ",") + each.path;
  }
}

std::optional<command> checkpoint_files(job_draft& job) {
  return job.find({"transfer_checkpoint_files", "TransferCheckpoint"});
}

std::string transfer_mode(const command& given) {
  std::string mode = to_upper(given.text);
  if (mode == "TRUE") return "YES";
  if (mode == "FALSE") return "NO";
  if (mode != "YES" && mode != "NO" && mode != "IF_NEEDED") given.reject("must be YES, NO or IF_NEEDED");
  return mode;
}

void check_without_transfer(job_draft& job, const command& mode, const std::optional<command>& when) {
  const auto refuse = [&](std::string_view other) {
    mode.reject(fmt::format("this contradicts {}. Remove one of the two", other));
  };
  if (when && !iequals(when->text, "NEVER")) refuse("when_to_transfer_output");
  if (job.has("TransferInput")) refuse("transfer_input_files");
  if (job.has("TransferOutput")) refuse("transfer_output_files");
  if (checkpoint_files(job)) refuse("transfer_checkpoint_files");
  if (job.find({"output_destination", "OutputDestination"})) refuse("output_destination");
  const auto executable = job.find({"transfer_executable", "TransferExecutable"});
  if (executable && job.constant(*executable).is_true()) refuse("transfer_executable");
}

/// A file or folder that cannot be read counts as empty: the server says what is wrong with it.
std::int64_t size_kib(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code failed;
  std::uintmax_t bytes = 0;
  const auto add = [&bytes](const fs::path& file) {
    std::error_code not_a_file;
    const std::uintmax_t size = fs::file_size(file, not_a_file);
    if (!not_a_file) bytes += size;
  };
  add(path);
  for (fs::recursive_directory_iterator next(path, fs::directory_options::skip_permission_denied, failed);
       !failed && next != fs::recursive_directory_iterator(); next.increment(failed)) {
    add(next->path());
  }
  return static_cast<std::int64_t>((bytes + 1023) / 1024);
}

}  // namespace

void warn_of_odd_path(job_draft& job, const command& given) {
  if (const auto hint = hint_for(given.text)) {
    job.warn(given, fmt::format("all of this is the file's name. {}", *hint));
  } else if (given.unquoted() != given.text) {
    job.warn(given, "the quotes are part of the file's name");
  }
}

void set_input(job_draft& job) {
  static const stream_names names{"input",      "stdin",        "In",      "transfer_input",
                                  "TransferIn", "stream_input", "StreamIn"};
  set_stream(job, names);
  if (job.shelf() == nullptr) return;
  const auto given = job.find({names.file_command, names.file_alias});
  if (given && job.boolean({names.transfer_command, names.transfer.text()}).value_or(true))
    job.require_on_shelf(*given, path_from(job.text_of("Iwd"), given->text));
}

void set_output(job_draft& job) {
  static const stream_names names{"output",      "stdout",        "Out",      "transfer_output",
                                  "TransferOut", "stream_output", "StreamOut"};
  set_stream(job, names);
}

void set_error(job_draft& job) {
  static const stream_names names{"error",       "stderr",       "Err",      "transfer_error",
                                  "TransferErr", "stream_error", "StreamErr"};
  set_stream(job, names);
}

void set_file_lists(job_draft& job) {
  const auto given = job.find({"transfer_input_files", "TransferInputFiles"});
  std::string inputs = given ? normal_file_list(*given) : "";
  if (job.shelf() != nullptr) {
    for (const std::string& each : parse_file_list(inputs))
      job.require_on_shelf(*given, path_from(job.text_of("Iwd"), each));
  }
  if (const std::string image = job.text_of("ContainerImageFullPath"); !image.empty()) {
    inputs += (inputs.empty() ? "" : ",") + image;
  }
  add_plugins(job, inputs);
  if (!inputs.empty()) job.set("TransferInput", inputs);
  // `""` is a list too: nothing comes back.
  if (const auto outputs = job.find({"transfer_output_files", "TransferOutputFiles"})) {
    job.set("TransferOutput", normal_file_list(*outputs));
  }
  const auto remaps = job.find({"transfer_output_remaps", "TransferOutputRemaps"});
  if (!remaps) return;
  if (remaps->unquoted().starts_with('"') || has_typographic_quote(remaps->text.substr(0, 3))) {
    remaps->reject("the remaps must stand in one pair of double quotes");
  }
  try {
    if (!parse_remaps(remaps->unquoted()).empty()) job.set("TransferOutputRemaps", remaps->unquoted());
  } catch (const input_error& error) {
    remaps->reject(error.what());
  }
}

void set_transfer_mode(job_draft& job) {
  const auto asked = job.find({"should_transfer_files", "ShouldTransferFiles"});
  const auto when_asked = job.find({"when_to_transfer_output", "WhenToTransferOutput"});
  const auto given = asked ? asked : job.knob_as_command("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES");
  std::string mode = given ? transfer_mode(*given) : "IF_NEEDED";
  if (mode == "NO") {
    check_without_transfer(job, *given, when_asked);
  } else {
    const std::string when = when_asked ? to_upper(when_asked->text) : "ON_EXIT";
    if (when != "ON_EXIT" && when != "ON_EXIT_OR_EVICT" && when != "ON_SUCCESS") {
      when_asked->reject("must be ON_EXIT, ON_EXIT_OR_EVICT or ON_SUCCESS");
    }
    if (when == "ON_EXIT_OR_EVICT" && mode == "IF_NEEDED") {
      if (asked) when_asked->reject("this needs should_transfer_files = YES, not IF_NEEDED");
      mode = "YES";
    }
    if (const auto saved = checkpoint_files(job)) {
      // In place, nothing would be saved for another machine to go on from.
      mode = "YES";
      if (when != "ON_EXIT_OR_EVICT" && !job.find({"checkpoint_exit_code", "SuccessCheckpointExitCode",
                                                   "MY.SuccessCheckpointExitCode", "MY.WantFTOnCheckpoint"}))
        job.warn(*saved, "this has no effect without checkpoint_exit_code or ON_EXIT_OR_EVICT");
    }
    job.set("WhenToTransferOutput", when);
  }
  job.set("ShouldTransferFiles", mode);
  if (mode != "YES" && !job.has("FileSystemDomain"))
    job.set("FileSystemDomain", job.knob("FILESYSTEM_DOMAIN"));
}

void set_sizes(job_draft& job) {
  std::int64_t program_kib = 0;
  std::int64_t inputs_kib = 0;
  if (job.may_look_around()) {
    const std::string folder = job.text_of("Iwd");
    if (const std::string program = job.text_of("Cmd"); program.starts_with('/')) {
      program_kib = size_kib(program);
    }
    std::vector<std::string> inputs = parse_file_list(job.text_of("TransferInput"));
    if (!job.has("TransferIn")) inputs.push_back(job.text_of("In"));
    for (const std::string& input : inputs) inputs_kib += size_kib(path_from(folder, input));
  }
  job.set("ExecutableSize", program_kib);
  job.set("ImageSize", program_kib);
  job.set("DiskUsage", program_kib + inputs_kib);
  job.set("TransferInputSizeMB", (program_kib + inputs_kib + 1023) / 1024);
}

}  // namespace troupe::submit
