#include "store/rehearsal_env.hpp"

#include <leveldb/helpers/memenv.h>

#include <algorithm>
#include <thread>

#include "store/disk_env.hpp"

namespace troupe::store {
namespace {

class overlay_env : public leveldb::EnvWrapper {
public:
  overlay_env() : EnvWrapper(leveldb::NewMemEnv(&disk_env())), memory_(target()) {}

  leveldb::Status NewSequentialFile(const std::string& path, leveldb::SequentialFile** file) override {
    return holder_of(path).NewSequentialFile(path, file);
  }

  leveldb::Status NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** file) override {
    return holder_of(path).NewRandomAccessFile(path, file);
  }

  leveldb::Status NewWritableFile(const std::string& path, leveldb::WritableFile** file) override {
    if (std::this_thread::get_id() != maker_)
      return leveldb::Status::NotSupported("compacting in a rehearsal");
    return memory_->NewWritableFile(path, file);
  }

  bool FileExists(const std::string& path) override { return holder_of(path).FileExists(path); }

  leveldb::Status GetChildren(const std::string& folder, std::vector<std::string>* names) override {
    std::vector<std::string> written;
    memory_->GetChildren(folder, &written);
    auto status = disk_env().GetChildren(folder, names);
    names->insert(names->end(), written.begin(), written.end());
    std::sort(names->begin(), names->end());
    names->erase(std::unique(names->begin(), names->end()), names->end());
    return status;
  }

private:
  leveldb::Env& holder_of(const std::string& path) {
    return memory_->FileExists(path) ? *memory_ : disk_env();
  }

  std::unique_ptr<leveldb::Env> memory_;
  std::thread::id maker_ = std::this_thread::get_id();
};

}  // namespace

std::unique_ptr<leveldb::Env> make_rehearsal_env() {
  return std::make_unique<overlay_env>();
}

}  // namespace troupe::store
