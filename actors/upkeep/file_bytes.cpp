#include "actors/upkeep/file_bytes.hpp"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "runtime/process/folders.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::actors::upkeep {

file_digest digest_file(int file, const std::string& name, std::int64_t most,
                        const std::filesystem::path& copy) {
  const descriptor out = copy.empty() ? descriptor() : open_file(copy, O_WRONLY | O_CREAT | O_EXCL, 0600);
  const std::unique_ptr<EVP_MD_CTX, decltype(&::EVP_MD_CTX_free)> sum(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free);
  if (::EVP_DigestInit(sum.get(), ::EVP_sha256()) != 1) throw std::runtime_error("OpenSSL has no SHA-256");
  std::vector<char> room(static_cast<std::size_t>(std::min<std::int64_t>(most, 256 << 10)));
  std::int64_t size = 0;
  while (size < most) {
    const auto count =
        ::read(file, room.data(), static_cast<std::size_t>(std::min(std::ssize(room), most - size)));
    if (count < 0) throw_errno("cannot read " + name);
    if (count == 0) break;
    const std::string_view piece(room.data(), static_cast<std::size_t>(count));
    ::EVP_DigestUpdate(sum.get(), piece.data(), piece.size());
    size += count;
    if (!out) continue;
    if (piece.find_first_not_of('\0') != std::string_view::npos) {
      write_all(out.get(), piece, copy.native());
    } else if (::ftruncate(out.get(), size) != 0 || ::lseek(out.get(), size, SEEK_SET) < 0) {
      throw_errno("cannot write " + copy.native());
    }
  }
  std::array<unsigned char, 32> digest{};
  ::EVP_DigestFinal(sum.get(), digest.data(), nullptr);
  return {size, {digest.begin(), digest.end()}};
}

void make_private_folder(const std::filesystem::path& path) {
  if (::mkdir(path.c_str(), 0700) != 0) throw_errno("cannot create " + path.native());
}

void sync_file_system(const std::filesystem::path& folder) {
  if (::syncfs(open_file(folder, O_RDONLY | O_DIRECTORY).get()) != 0)
    throw_errno("cannot sync " + folder.native());
}

draft_folder::draft_folder(std::string prefix) {
  const std::string wanted = prefix += "XXXXXX";
  if (::mkdtemp(prefix.data()) == nullptr) throw_errno("cannot create " + wanted);
  path_ = prefix;
}

draft_folder::~draft_folder() {
  process::remove_tree(path_);
}

}  // namespace troupe::actors::upkeep
