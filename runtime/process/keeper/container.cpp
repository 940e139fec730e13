#include "runtime/process/keeper/container.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <map>

#include "runtime/process/folders.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

constexpr const char* mark_inside = "/.troupe-entered";
constexpr const char* script_inside = "/.singularity.d/env/99-zz-troupe.sh";

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_shell_name(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_word_character);
}

/// Apptainer's shell reads only UTF-8, and gets '\'' wrong.
std::string escaped_for_shell(std::string_view text) {
  std::string quoted = "$'";
  for (const char c : text) {
    if (is_word_character(c) || c == '/') {
      quoted += c;
    } else {
      fmt::format_to(std::back_inserter(quoted), "\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '\'';
}

/// The value of --mount is a row of CSV.
std::string mount_field(std::string_view key, std::string_view path) {
  std::string field = fmt::format("\"{}=", key);
  for (const char c : path) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

bool lies_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

/// As a personal pool's user is, in many a container.
bool is_lesser_root() {
  if (::geteuid() != 0) return false;
  int held = 1;
  for (unsigned long capability = 0; held == 1; ++capability) held = ::prctl(PR_CAPBSET_READ, capability);
  return held == 0;
}

bool is_there(const std::string& path) {
  return ::faccessat(AT_FDCWD, path.c_str(), F_OK, AT_EACCESS) == 0;
}

}  // namespace

command runtime_command(const std::string& runtime, std::vector<std::string> words,
                        const std::string& folder) {
  const bool runs_job = words.front() == "exec" || words.front() == "run";
  words.insert(words.begin(), {runtime, "--silent", "--nocolor"});
  // Apptainer refuses a uid without an account, and fails for a root that lacks a capability. In a user
  // namespace it sees nobody, or for root's job a whole root. That one could not give an image's files away.
  if (runs_job && is_lesser_root()) {
    words.insert(words.begin(), {"/usr/bin/unshare", "--map-root-user"});
  } else if (has_slot_uid() || is_lesser_root()) {
    words.insert(words.begin(), {"/usr/bin/unshare", "--map-user=65534", "--map-group=65534"});
  }
  // Its helpers, such as unsquashfs, may lie beside it.
  command call{words.front(),
               {},
               {fmt::format("PATH={}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", folder_of(runtime))},
               folder};
  call.arguments = std::move(words);
  for (const char* variable : {"HOME", "TMPDIR", "APPTAINER_CACHEDIR", "APPTAINER_CONFIGDIR"})
    call.environment.push_back(fmt::format("{}={}", variable, folder));
  return call;
}

std::string runtime_words(std::string said) {
  for (std::size_t at = 0; (at = said.find("\x1b[", at)) != std::string::npos;)
    said.erase(at, std::min(said.find('m', at), said.size()) + 1 - at);
  return one_line(trim(said));
}

container::container(container_order order, std::string folder, std::string sandbox)
    : order_(std::move(order)), folder_(std::move(folder)), sandbox_(std::move(sandbox)) {
  remove_tree(folder_);
  for (const char* name : {"tmp", "var-tmp", "runtime"})
    std::filesystem::create_directories(join_path(folder_, name));
  mark_ = open_file(join_path(folder_, "mark"), O_RDONLY | O_CREAT | O_EXCL);
}

std::string container::seen_inside(const std::string& path, const std::string& working_folder) const {
  if (order_.target_folder.empty() || !lies_within(path, working_folder)) return path;
  return order_.target_folder + path.substr(working_folder.size());
}

std::vector<std::string> container::mounts(const std::string& working_folder,
                                           const std::string& script) const {
  // By destination, so that a folder is mounted before what lies in it.
  std::map<std::string, std::string> sources{{"/tmp", join_path(folder_, "tmp")},
                                             {"/var/tmp", join_path(folder_, "var-tmp")},
                                             {mark_inside, join_path(folder_, "mark")},
                                             {script_inside, script}};
  for (const std::string& path : order_.visible) {
    if (!lies_within(path, working_folder) && is_there(path)) sources[path] = path;
  }
  sources[sandbox_] = sandbox_;
  sources[working_folder] = working_folder;
  sources[seen_inside(working_folder, working_folder)] = working_folder;

  std::vector<std::string> words;
  for (const auto& [destination, source] : sources) {
    words.insert(words.end(), {"--mount", fmt::format("type=bind,{},{}", mount_field("src", source),
                                                      mount_field("dst", destination))});
  }
  for (const std::string& bind : order_.binds) {
    if (is_there(bind.substr(0, bind.find(':')))) words.insert(words.end(), {"--bind", bind});
  }
  return words;
}

command container::around(command inner, const std::string& script_name, bool uses_entry_point) const {
  const std::string inside = seen_inside(inner.working_folder, inner.working_folder);
  std::string script = fmt::format("export HOME={}\n", escaped_for_shell(inside));
  std::vector<std::string> passed_through;
  for (std::string& entry : inner.environment) {
    const std::string_view name = std::string_view(entry).substr(0, entry.find('='));
    if (is_shell_name(name) && name.size() < entry.size()) {
      script += fmt::format("export {}={}\n", name, escaped_for_shell(entry.substr(name.size() + 1)));
    } else {
      // No shell can set it, and no name like it means anything to Apptainer.
      passed_through.push_back(std::move(entry));
    }
  }
  script += fmt::format("echo >> {}\n", mark_inside);
  const std::string script_path = join_path(folder_, script_name);
  ::unlink(script_path.c_str());
  write_all(open_file(script_path, O_WRONLY | O_CREAT | O_EXCL, 0600).get(), script, script_path);

  // With no namespace for process ids, a signal that ends the job ends Apptainer too, and is seen as such.
  std::vector<std::string> words{
      uses_entry_point ? "run" : "exec", "--no-eval", "--no-mount", "tmp,home,cwd", "--pwd", inside};
  std::ranges::move(mounts(inner.working_folder, script_path), std::back_inserter(words));
  words.insert(words.end(), order_.options.begin(), order_.options.end());
  words.push_back(order_.image);
  if (!inner.executable.empty()) words.push_back(std::move(inner.executable));
  if (!inner.arguments.empty())
    std::move(inner.arguments.begin() + 1, inner.arguments.end(), std::back_inserter(words));

  command outer = runtime_command(order_.runtime, std::move(words), join_path(folder_, "runtime"));
  std::ranges::move(passed_through, std::back_inserter(outer.environment));
  // By this, `remove_leftovers` knows a job's processes.
  outer.environment.push_back("_CONDOR_SCRATCH_DIR=" + sandbox_);
  return outer;
}

command container::around_job(command inner) {
  std::string& program = inner.executable;
  const bool is_bare_name = !program.empty() && program.find('/') == std::string::npos;
  if (is_bare_name && !order_.uses_entry_point && is_there(join_path(inner.working_folder, program)))
    program = "./" + program;
  executable_ = program = seen_inside(program, inner.working_folder);
  return around(std::move(inner), "job.sh", order_.uses_entry_point || executable_.empty());
}

command container::around_visitor(command inner) const {
  return around(std::move(inner), random_name("visitor-"), false);
}

std::string container::spare_error_file() const {
  return join_path(folder_, "error");
}

bool container::was_entered() const {
  struct stat facts {};
  return ::fstat(mark_.get(), &facts) == 0 && facts.st_size > 0;
}

bool container::refused_job(std::string_view said) const {
  return !executable_.empty() && said.starts_with("FATAL:   ") &&
         trim(said).find('\n') == std::string::npos &&
         said.find(last_component(executable_)) != std::string::npos;
}

}  // namespace troupe::process
