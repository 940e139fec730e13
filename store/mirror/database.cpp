#include "store/mirror/database.hpp"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/worker_pool.hpp"
#include "store/mirror/session.hpp"

namespace troupe::store {
namespace {

class postgres_mirror : public mirror_database {
public:
  postgres_mirror(postgres_url url, std::string server) : url_(std::move(url)), server_(std::move(server)) {
    if (!closing_) throw_errno("cannot start the mirror");
    thread_.post([] { ::setpriority(PRIO_PROCESS, static_cast<id_t>(::gettid()), niceness); });
  }

  ~postgres_mirror() override { ::eventfd_write(closing_.get(), 1); }

  void open(std::function<void(std::string, mirror_state)> done) override {
    thread_.post([this, done = std::move(done)] {
      mirror_state state;
      std::string fault = fault_of([&] {
        session_.reset();
        state = session_.emplace(postgres(url_, patience, closing_.get()), server_).state();
      });
      done(std::move(fault), std::move(state));
    });
  }

  void write(std::shared_ptr<const mirror_page> page, std::function<void(std::string)> done) override {
    thread_.post([this, page = std::move(page), done = std::move(done)] {
      done(fault_of([&] { session_.value().write(*page); }));
    });
  }

private:
  static constexpr int niceness = 10;
  /// Long, since a statement may be waiting for someone's lock. Keepalives find a dead machine sooner.
  static constexpr std::chrono::minutes patience{30};

  std::string fault_of(const std::function<void()>& work) {
    try {
      work();
      return {};
    } catch (const std::exception& fault) {
      session_.reset();
      return *fault.what() != '\0' ? fault.what() : "libpq gave no cause";
    }
  }

  postgres_url url_;
  std::string server_;
  descriptor closing_{::eventfd(0, EFD_CLOEXEC)};
  std::optional<mirror_session> session_;
  /// Last, so that it ends first.
  worker_pool thread_{1};
};

}  // namespace

std::unique_ptr<mirror_database> make_postgres_mirror(postgres_url url, std::string server) {
  return std::make_unique<postgres_mirror>(std::move(url), std::move(server));
}

}  // namespace troupe::store
