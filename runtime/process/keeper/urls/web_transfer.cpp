#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/process/keeper/urls/movers.hpp"
#include "runtime/process/store_reserve.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

constexpr long most_redirects = 10;
constexpr const char* web_schemes = "http,https";

/// One handle for all the transfers of a process, which ends with them and so frees nothing. It keeps its
/// connections from one to the next.
class curl_transfer {
public:
  void reset() { find<decltype(::curl_easy_reset)>("curl_easy_reset")(handle_); }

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

  /// That of the last request.
  std::string method() {
    const char* name = nullptr;
    find<decltype(::curl_easy_getinfo)>("curl_easy_getinfo")(handle_, CURLINFO_EFFECTIVE_METHOD, &name);
    return name != nullptr ? name : "";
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

/// The sandbox's end of a transfer.
struct local_end {
  descriptor file;
  int error = 0;
};

std::size_t write_content(char* bytes, std::size_t /*one*/, std::size_t count, void* end) {
  auto& [file, error] = *static_cast<local_end*>(end);
  try {
    spare_store_reserve(file.get(), count, disk_use::job_files, "the file");
    write_all(file.get(), {bytes, count}, "the file");
    return count;
  } catch (const std::system_error& fault) {
    error = fault.code().value();
    return 0;
  }
}

std::size_t skip_content(char* /*bytes*/, std::size_t /*one*/, std::size_t count, void* /*end*/) {
  return count;
}

std::size_t read_content(char* bytes, std::size_t /*one*/, std::size_t room, void* end) {
  auto& [file, error] = *static_cast<local_end*>(end);
  const ssize_t count = ::read(file.get(), bytes, room);
  if (count < 0) error = errno;
  return count < 0 ? CURL_READFUNC_ABORT : static_cast<std::size_t>(count);
}

/// After a redirect, the file is sent again.
int seek_content(void* end, curl_off_t offset, int origin) {
  return ::lseek(static_cast<local_end*>(end)->file.get(), offset, origin) < 0 ? CURL_SEEKFUNC_FAIL
                                                                               : CURL_SEEKFUNC_OK;
}

void prepare_put(curl_transfer& transfer, local_end& end) {
  struct stat facts {};
  if (::fstat(end.file.get(), &facts) != 0) throw_errno("cannot read the file");
  transfer.set(CURLOPT_UPLOAD, 1L);
  transfer.set(CURLOPT_INFILESIZE_LARGE, curl_off_t{facts.st_size});
  transfer.set(CURLOPT_READFUNCTION, &read_content);
  transfer.set(CURLOPT_READDATA, &end);
  transfer.set(CURLOPT_SEEKFUNCTION, &seek_content);
  transfer.set(CURLOPT_SEEKDATA, &end);
  transfer.set(CURLOPT_WRITEFUNCTION, &skip_content);
}

}  // namespace

void move_over_web(const url_batch& batch, const url_file& file) {
  static curl_transfer transfer;
  local_end end{open_file(file.path, batch.uploads ? O_RDONLY : O_WRONLY | O_CREAT | O_EXCL, 0644)};
  const long patience_s = batch.options.patience_s;
  transfer.reset();
  transfer.set(CURLOPT_URL, file.url.c_str());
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
  transfer.set(CURLOPT_WRITEDATA, &end);
  if (batch.uploads) prepare_put(transfer, end);
  const CURLcode result = transfer.perform();

  const long status = transfer.get(CURLINFO_RESPONSE_CODE);
  if (result == CURLE_OK && status / 100 == 2) {
    // After a 303 libcurl goes on with a GET, whose success says nothing of the file.
    if (batch.uploads && transfer.method() != "PUT")
      throw std::runtime_error("the server answered with the status 303, and may not have stored the file");
    if (::close(end.file.release()) != 0) throw_errno("cannot write " + file.path);
    return;
  }
  if (result == CURLE_OK || result == CURLE_HTTP_RETURNED_ERROR) {
    throw std::runtime_error(fmt::format("the server answered with the status {}", status));
  }
  if (result == CURLE_UNSUPPORTED_PROTOCOL && status / 100 == 3) {
    throw std::runtime_error("it redirects to a URL that is neither http nor https");
  }
  if (end.error == ENOSPC && room_beside_store(end.file.get(), disk_use::job_files) < CURL_MAX_WRITE_SIZE)
    throw std::runtime_error(store_reserve_cause);
  const int number = end.error != 0 || result != CURLE_COULDNT_CONNECT
                         ? end.error
                         : static_cast<int>(transfer.get(CURLINFO_OS_ERRNO));
  throw std::runtime_error(transfer.describe(result) +
                           (number != 0 ? fmt::format(" ({})", std::strerror(number)) : ""));
}

}  // namespace troupe::process
