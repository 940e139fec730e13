#include "runtime/process/keeper/image_shelf.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/container.hpp"
#include "runtime/process/keeper/image_cache.hpp"
#include "runtime/process/keeper/spawn.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {
namespace {

constexpr const char* shelf_name = "image";
constexpr const char* pulled_name = "pulled.sif";
constexpr const char* unpacked_name = "unpacked";

/// Those of the job's variables that say how to reach a registry.
bool serves_pulls(std::string_view entry) {
  const std::string name = to_upper(entry.substr(0, entry.find('=')));
  return name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "NO_PROXY" ||
         name == "APPTAINER_DOCKER_USERNAME" || name == "APPTAINER_DOCKER_PASSWORD" ||
         name == "SINGULARITY_DOCKER_USERNAME" || name == "SINGULARITY_DOCKER_PASSWORD";
}

/// As in Docker, a registry there needs no TLS.
bool is_on_loopback(std::string_view image) {
  image.remove_prefix(image.find("://") + 3);
  // Without a slash, that is the name of an image in the usual registry.
  const auto slash = image.find('/');
  const std::string_view place = image.substr(0, slash);
  const std::string_view host = place.substr(0, place.find(':'));
  return slash != std::string_view::npos && place.find('@') == std::string_view::npos &&
         (host == "127.0.0.1" || host == "localhost");
}

/// Runs Apptainer with the job's rights, and waits. A failure throws what it said last.
void run_runtime(const container_order& order, std::vector<std::string> words, const std::string& shelf,
                 const std::vector<std::string>& environment) {
  const std::string work = join_path(shelf, "work");
  std::filesystem::create_directory(work);
  command call = runtime_command(order.runtime, std::move(words), work);
  std::ranges::copy_if(environment, std::back_inserter(call.environment), serves_pulls);
  const std::string log = join_path(work, "log");
  const pid_t pid = spawn_command(std::move(call), {-1, -1, open_file(log, O_WRONLY | O_CREAT).get()});
  int status = 1;
  ::waitpid(pid, &status, 0);
  const auto said = split_list(read_file(log), "\n");
  remove_tree(work);
  if (status != 0)
    throw std::runtime_error(said.empty() ? "Apptainer failed without a word" : runtime_words(said.back()));
}

void fill_shelf(const container_order& order, const std::string& home,
                const std::vector<std::string>& environment) {
  const std::string shelf = join_path(home, shelf_name);
  remove_tree(shelf);
  std::filesystem::create_directory(shelf);
  std::string file = order.image;
  if (is_url(order.image)) {
    file = join_path(shelf, pulled_name);
    const cached_image cached(folder_of(home), order.user, order.image, order.cache_bytes);
    if (order.always_pulls || !cached.link_to(open_file(shelf, O_RDONLY | O_DIRECTORY).get(), pulled_name)) {
      std::vector<std::string> words{"pull", "--disable-cache", file, order.image};
      if (is_on_loopback(order.image)) words.insert(words.begin() + 1, "--no-https");
      run_runtime(order, std::move(words), shelf, environment);
      cached.store(open_file(file, O_RDONLY).get());
    }
  }
  if (order.unpacks)
    run_runtime(order, {"build", "--sandbox", join_path(shelf, unpacked_name), file}, shelf, {});
}

[[noreturn]] void become_image_worker(const container_order& order, const std::string& home,
                                      const std::vector<std::string>& environment) noexcept {
  try {
    ::prctl(PR_SET_NAME, "troupe-image");
    sigset_t timeout;
    ::sigemptyset(&timeout);
    ::sigaddset(&timeout, SIGALRM);
    ::sigprocmask(SIG_UNBLOCK, &timeout, nullptr);
    ::alarm(static_cast<unsigned>(order.patience_s));
    fill_shelf(order, home, environment);
    ::_exit(0);
  } catch (const std::exception& error) {
    std::ignore =
        ::write(STDERR_FILENO, error.what(), std::min<std::size_t>(std::strlen(error.what()), 2000));
    ::_exit(1);
  }
}

}  // namespace

std::string image_shelf::provide(const container_order& order, const std::vector<std::string>& environment) {
  std::string made = join_path(join_path(home_, shelf_name), order.unpacks ? unpacked_name : pulled_name);
  if (busy()) return worker_finished(order) ? made : "";
  making_ = order.image;
  if (!is_url(order.image)) {
    struct stat facts {};
    if (::stat(order.image.c_str(), &facts) != 0) throw_errno("cannot use the image " + order.image);
    if (S_ISDIR(facts.st_mode) || !order.unpacks) return order.image;
    making_ +=
        fmt::format(" {} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
  }
  making_ += order.unpacks ? " unpacked" : "";
  if (making_ == holding_ && !order.always_pulls) return made;
  start_worker(order, environment);
  return {};
}

void image_shelf::start_worker(const container_order& order, const std::vector<std::string>& environment) {
  holding_.clear();
  last_words_ = descriptor(::memfd_create("last words", MFD_CLOEXEC));
  const pid_t pid = last_words_ ? ::fork() : -1;
  if (pid < 0) throw_errno("cannot start a process for the image");
  if (pid == 0) {
    ::dup2(last_words_.get(), STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    become_image_worker(order, home_, environment);
  }
  worker_ = pid;
}

bool image_shelf::worker_finished(const container_order& order) {
  int status = 1;
  if (::waitpid(worker_, &status, WNOHANG) == 0) return false;
  abandon();
  if (status == 0) {
    holding_ = making_;
    return true;
  }
  ::lseek(last_words_.get(), 0, SEEK_SET);
  std::string cause = read_all(last_words_.get(), "the cause");
  if (WIFSIGNALED(status)) {
    cause = WTERMSIG(status) == SIGALRM
                ? fmt::format("it took over {} s; see CONTAINER_IMAGE_TIMEOUT", order.patience_s)
                : "the process that worked on it was killed";
  }
  throw std::runtime_error(fmt::format("cannot get the image {}: {}",
                                       is_web_url(order.image) ? url_to_show(order.image) : order.image,
                                       cause));
}

void image_shelf::abandon() {
  if (std::exchange(worker_, 0) == 0) return;
  // Orphans become children here, so each round brings the next generation.
  for (auto children = own_children(); !children.empty(); children = own_children()) {
    std::ranges::for_each(children, kill_child);
    for (const pid_t child : children) ::waitpid(child, nullptr, __WALL);
  }
}

}  // namespace troupe::process
