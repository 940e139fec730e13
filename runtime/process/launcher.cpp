#include "runtime/process/launcher.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "runtime/process/launch/callback_gate.hpp"
#include "runtime/process/launch/lane_router.hpp"
#include "runtime/process/launch/switchboard.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

class keeper_handle final : public keeper {
public:
  /// `origin` is a launch request, or the number of an inherited connection.
  template <class Origin>
  keeper_handle(switchboard& board, Origin origin, std::function<void(keeper_event)> on_event)
      : events_(std::make_shared<callback_gate<keeper_event>>(std::move(on_event))) {
    link_ =
        board.connect(std::move(origin), {[events = events_](const frame& received) {
                                            events->deliver(decode_alternative<keeper_event>(received));
                                          },
                                          [events = events_](const std::string& cause) {
                                            events->deliver(keeper_lost{"lost the job's keeper: " + cause});
                                          }});
  }

  const std::shared_ptr<connection>& link() const { return link_; }

  ~keeper_handle() override {
    events_->close();
    link_->hang_up();
  }

  void send(keeper_request request) override { link_->send(encode_alternative(request)); }
  void peek(const peek_file& request) override { link_->send(encode_frame(peek_kind, 0, request)); }
  void call_terminal(const terminal_call& call) override {
    link_->send(encode_frame(terminal_kind, 0, call));
  }

private:
  std::shared_ptr<callback_gate<keeper_event>> events_;
  std::shared_ptr<connection> link_;
};

class launcher_host final : public lasting_host {
public:
  explicit launcher_host(host_options options)
      : board_(
            {options.input_patience.count() > 0 ? std::min(options.helper_idle_time, options.input_patience)
                                                : options.helper_idle_time,
             [lanes = lanes_, patience = options.input_patience] {
               if (patience.count() > 0) lanes->abandon_stalled_inputs(patience);
               lanes->retire_idle();
             },
             std::move(options.on_launcher_lost)},
            options.inheritance) {
    lanes_->use(&board_);
  }

  ~launcher_host() override { lanes_->use(nullptr); }

  std::unique_ptr<keeper> open_keeper(const std::string& account, const std::string& execute_folder,
                                      std::function<void(keeper_event)> on_event) override {
    // Helpers do not share the node's working folder.
    std::error_code ignored;
    launch_request request{true, account, std::filesystem::absolute(execute_folder, ignored)};
    return std::make_unique<keeper_handle>(board_, std::move(request), std::move(on_event));
  }

  std::unique_ptr<file_lane> open_lane(const std::string& account,
                                       std::function<void(file_reply)> on_reply) override {
    return lanes_->open(account, std::move(on_reply));
  }

  void detach(keeper& handle, std::function<void(int)> done) override {
    board_.park(static_cast<keeper_handle&>(handle).link(), std::move(done));
  }

  std::unique_ptr<keeper> adopt(int number, std::function<void(keeper_event)> on_event) override {
    return std::make_unique<keeper_handle>(board_, number, std::move(on_event));
  }

  std::string bequeath() override {
    lanes_->use(nullptr);
    return board_.bequeath();
  }

private:
  std::shared_ptr<lane_router> lanes_ = std::make_shared<lane_router>();
  switchboard board_;
};

}  // namespace

std::unique_ptr<lasting_host> start_host(host_options options) {
  if (::access("/proc/thread-self/children", R_OK) != 0) {
    throw_errno("cannot follow jobs' processes without /proc and a kernel with CONFIG_PROC_CHILDREN");
  }
  // Left alone, malloc gives the memory of each file's chunk back to the kernel, and faults it in again for
  // the next. The helpers inherit this.
  ::mallopt(M_MMAP_THRESHOLD, 4 * chunk_bytes);
  ::mallopt(M_TRIM_THRESHOLD, 16 * chunk_bytes);
  return std::make_unique<launcher_host>(std::move(options));
}

}  // namespace troupe::process
