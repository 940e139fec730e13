#include "runtime/process/keeper/download.hpp"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <tuple>

#include "runtime/process/launch/identity.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {
namespace {

constexpr long most_redirects = 10;
constexpr const char* web_schemes = "http,https";

/// One transfer, in a process that ends with it and so frees nothing.
class curl_transfer {
public:
  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode result = find<decltype(::curl_easy_setopt)>("curl_easy_setopt")(handle_, option, value);
    if (result != CURLE_OK) throw std::runtime_error("libcurl refused an option: " + describe(result));
  }

  long get(CURLINFO item) {
    long value = 0;
    find<decltype(::curl_easy_getinfo)>("curl_easy_getinfo")(handle_, item, &value);
    return value;
  }

  CURLcode perform() { return find<decltype(::curl_easy_perform)>("curl_easy_perform")(handle_); }

  /// Unlike libcurl's longer messages, these never quote the URL.
  std::string describe(CURLcode result) {
    return find<decltype(::curl_easy_strerror)>("curl_easy_strerror")(result);
  }

private:
  template <class Function>
  Function* find(const char* name) {
    void* const found = library_ != nullptr ? ::dlsym(library_, name) : nullptr;
    if (found == nullptr) throw std::runtime_error(fmt::format("cannot load libcurl: {}", ::dlerror()));
    return reinterpret_cast<Function*>(found);
  }

  void* library_ = ::dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
  CURL* handle_ = find<decltype(::curl_easy_init)>("curl_easy_init")();
};

std::size_t write_content(char* bytes, std::size_t /*one*/, std::size_t count, void* write_error) {
  try {
    write_all(STDOUT_FILENO, {bytes, count}, "the file");
    return count;
  } catch (const std::system_error& error) {
    *static_cast<int*>(write_error) = error.code().value();
    return 0;
  }
}

/// Fetches to standard output. Throws the cause of a failure.
void fetch_url(const std::string& url, long patience_s) {
  curl_transfer transfer;
  int write_error = 0;
  transfer.set(CURLOPT_URL, url.c_str());
  transfer.set(CURLOPT_PROTOCOLS_STR, web_schemes);
  transfer.set(CURLOPT_REDIR_PROTOCOLS_STR, web_schemes);
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, most_redirects);
  transfer.set(CURLOPT_FAILONERROR, 1L);
  transfer.set(CURLOPT_CONNECTTIMEOUT, patience_s);
  transfer.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  transfer.set(CURLOPT_LOW_SPEED_TIME, patience_s);
  transfer.set(CURLOPT_USERAGENT, "troupe");
  transfer.set(CURLOPT_WRITEFUNCTION, &write_content);
  transfer.set(CURLOPT_WRITEDATA, &write_error);
  const CURLcode result = transfer.perform();

  const long status = transfer.get(CURLINFO_RESPONSE_CODE);
  if (result == CURLE_OK && status / 100 == 2) return;
  if (result == CURLE_OK || result == CURLE_HTTP_RETURNED_ERROR) {
    throw std::runtime_error(fmt::format("the server answered with the status {}", status));
  }
  if (result == CURLE_UNSUPPORTED_PROTOCOL && status / 100 == 3) {
    throw std::runtime_error("it redirects to a URL that is neither http nor https");
  }
  const int number = write_error != 0 || result != CURLE_COULDNT_CONNECT
                         ? write_error
                         : static_cast<int>(transfer.get(CURLINFO_OS_ERRNO));
  throw std::runtime_error(transfer.describe(result) +
                           (number != 0 ? fmt::format(" ({})", std::strerror(number)) : ""));
}

[[noreturn]] void become_fetcher(const std::string& url, int patience_s, pid_t keeper) noexcept {
  try {
    if (!give_up_root()) throw_errno("cannot switch to the job's account");
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != keeper) ::_exit(1);
    ::prctl(PR_SET_NAME, "troupe-fetch");
    fetch_url(url, patience_s);
    ::_exit(0);
  } catch (const std::exception& error) {
    std::ignore = ::write(STDERR_FILENO, error.what(), std::strlen(error.what()));
    ::_exit(1);
  }
}

}  // namespace

download::download(const std::string& url, int target, int patience_s)
    : trouble_("cannot fetch " + url_to_show(url)) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno(trouble_);
  last_words_ = descriptor(ends[0]);
  const descriptor child_end(ends[1]);
  const pid_t keeper = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_errno(trouble_);
  if (pid_ > 0) return;
  ::dup2(target, STDOUT_FILENO);
  ::dup2(child_end.get(), STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  become_fetcher(url, patience_s, keeper);
}

download::~download() {
  if (pid_ <= 1) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool download::finished() {
  int status = 1;
  if (::waitpid(pid_, &status, WNOHANG) == 0) return false;
  pid_ = 0;
  if (status == 0) return true;
  const std::string cause = read_all(last_words_.get(), "the cause");
  throw std::runtime_error(trouble_ + ": " +
                           (cause.empty() ? "the process that fetched it was killed" : cause));
}

}  // namespace troupe::process
