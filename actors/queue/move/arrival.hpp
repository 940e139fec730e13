#pragma once

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/checkpoint/checkpoints.hpp"
#include "actors/queue/file_lane.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// Arrival → server, as it ends.
struct parcel_unpacked {
  address courier;
  /// With the paths that its jobs have here. Without jobs if the courier or the helper fell silent.
  job_parcel content;
  std::string objection;
};

/// Gets one parcel ready for the target's queue: fetches its spooled files into a new folder, and checks as
/// the owner that its jobs' folders and logs exist here.
class arrival : public actor {
public:
  static constexpr std::chrono::seconds patience{60};

  arrival(shared_services services, address courier, job_parcel content, classad::ad server_ad)
      : services_(std::move(services)),
        courier_(std::move(courier)),
        parcel_(std::move(content)),
        server_ad_(std::move(server_ad)) {}

  void wake() override;

private:
  struct folder_made {
    std::string name;
    std::string path;
    std::string error;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_folder(const folder_made& folder);
  void on_chunk(spool_chunk& chunk);
  void on_lane(const lane_reply& mail);
  void prepare_for_checkpoints();
  void on_checkpoint_folder(const checkpoint_answer& made);
  void check_paths();
  void give_no_verdict();
  void end(std::string objection);

  shared_services services_;
  address courier_;
  job_parcel parcel_;
  /// For the site's submit requirements.
  classad::ad server_ad_;
  std::string owner_;
  file_lane lane_;
  /// Their new names, from when they are fetched.
  std::vector<std::string> checkpoints_;
  bool fetching_ = false;
  bool has_last_chunk_ = false;
  std::uint64_t chunks_pulled_ = 0;
  time_point until_;
};

}  // namespace troupe::actors::queue
