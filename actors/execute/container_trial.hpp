#pragma once

#include <memory>
#include <string>

#include "actors/execute/machine_settings.hpp"
#include "actors/protocol/actor.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::execute {

/// Trial → machine: its settings, with what containers it runs.
struct containers_tried {
  std::shared_ptr<const machine_settings> settings;
};

/// Finds out what Apptainer can do here, while the machine already takes other jobs. It has a keeper make an
/// empty image and run the host's /bin/true in it, just as a job would be run.
class container_trial : public actor {
public:
  container_trial(address machine, std::shared_ptr<const machine_settings> settings, process::host& host)
      : machine_(std::move(machine)), settings_(std::move(settings)), host_(host) {}

private:
  enum class step : std::uint8_t { make_images, run_folder, mount_file, unpack_file };

  void start() override;
  bool receive(const message& content) override;
  void on_keeper(process::keeper_event& event);
  void begin_step(step next);
  /// `trouble` is empty if the step worked.
  void end_step(const std::string& trouble);
  void conclude(const std::string& trouble);

  address machine_;
  std::shared_ptr<const machine_settings> settings_;
  process::host& host_;
  std::unique_ptr<process::keeper> keeper_;
  step step_ = step::make_images;
  std::string version_;
};

}  // namespace troupe::actors::execute
