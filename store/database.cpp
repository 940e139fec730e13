#include "store/database.hpp"

#include <algorithm>

#include "runtime/system/worker_pool.hpp"
#include "store/journal.hpp"

namespace troupe::store {
namespace {

/// Gives the journal a thread for writing and one for reading.
class threaded_store : public store {
public:
  explicit threaded_store(const std::filesystem::path& spool) : journal_(spool) {}

  ~threaded_store() override {
    reader_.finish();
    writer_.finish();
  }

  void commit(batch changes, commit_callback done) override {
    std::unique_lock lock(mutex_);
    waiting_.batches.push_back(std::move(changes));
    waiting_.callbacks.push_back(std::move(done));
    const bool is_first = waiting_.batches.size() == 1;
    lock.unlock();
    if (is_first) writer_.post([this] { write_waiting(); });
  }

  void read(std::function<void(const snapshot&)> task) override {
    reader_.post([this, task = std::move(task)] { journal_.read(task); });
  }

private:
  struct group {
    std::vector<batch> batches;
    std::vector<commit_callback> callbacks;
  };

  void write_waiting() {
    std::unique_lock lock(mutex_);
    const group taken = std::exchange(waiting_, {});
    lock.unlock();

    const bool changes_nothing =
        std::all_of(taken.batches.begin(), taken.batches.end(), std::mem_fn(&batch::empty));
    try {
      if (failure_.empty() && !changes_nothing) journal_.append(taken.batches);
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    for (const commit_callback& done : taken.callbacks) done(failure_);
  }

  journal journal_;
  std::mutex mutex_;
  group waiting_;
  /// The writer's alone.
  std::string failure_;
  worker_pool writer_{1};
  worker_pool reader_{1};
};

}  // namespace

std::unique_ptr<store> open_database(const std::filesystem::path& spool) {
  return std::make_unique<threaded_store>(spool);
}

}  // namespace troupe::store
