// The cache of inputs, between real keepers and streams that the test packs.
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/stream/packer.hpp"
#include "tests/runtime/process/harness.hpp"

using namespace troupe::process;
using namespace troupe::process::harness;

namespace {

constexpr std::int64_t large = 300'000;

/// Plays the shadow of one job.
class feeder {
public:
  feeder(node_fixture& site, const std::string& account) : keeper(*site.node, site.execute, account) {}

  void offer(const std::vector<input_file>& files, const input_options& options, const std::string& script) {
    run_job job = shell(script);
    job.has_inputs = true;
    job.inputs = options;
    keeper.send(job);
    sent = 0;
    offered_.clear();
    feed(packer(files, /*offer_large=*/true));
  }

  packer wanted(const want_inputs& request) const {
    std::vector<input_file> files;
    files.reserve(request.offers.size());
    for (const auto place : request.offers) files.push_back(offered_.at(place));
    return packer(files);
  }

  void feed(packer stream) {
    for (bool last = false; !last;) {
      const chunk part = stream.next();
      last = part.last;
      keeper.send(feed_input{part});
      keeper.expect<input_taken>();
    }
    std::ranges::move(stream.take_offered(), std::back_inserter(offered_));
    sent += static_cast<std::int64_t>(stream.content_bytes());
  }

  /// Returns the bytes of content that the job needed sent. It must succeed.
  std::int64_t finish() {
    for (keeper_event event = keeper.next(); !std::holds_alternative<job_started>(event);
         event = keeper.next()) {
      if (const auto* failed = std::get_if<start_failed>(&event)) BOOST_FAIL(failed->cause.text);
      feed(wanted(std::get<want_inputs>(event)));
    }
    BOOST_TEST(keeper.expect<job_ended>().code == 0);
    return sent;
  }

  keeper_client keeper;
  std::int64_t sent = 0;

private:
  std::vector<input_file> offered_;
};

struct cache_fixture : node_fixture {
  std::string write(const std::string& name, char content, std::int64_t size = large) const {
    std::string path = folder.write(name, std::string(static_cast<std::size_t>(size), content));
    ::chmod(path.c_str(), 0644);
    return path;
  }

  /// The job compares its copy with the original, and then spoils the copy.
  void offer(feeder& shadow, const std::string& path) const {
    shadow.offer({{path, "data"}}, options, "cmp data " + path + " && echo spoilt | dd of=data conv=notrunc");
  }

  std::int64_t bytes_for(const std::string& path) {
    feeder shadow(*this, account);
    offer(shadow, path);
    return shadow.finish();
  }

  /// With root, each keeper gets another uid.
  std::string account = job_account_name("", {60706, 60799});
  input_options options{.cache_bytes = 100 * large, .user = "ada@lab"};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cached_inputs, cache_fixture)

BOOST_AUTO_TEST_CASE(a_file_is_sent_again_only_when_changed_or_for_another_user) {
  const std::string path = write("data", 'a');
  BOOST_TEST(bytes_for(path) == large);
  BOOST_TEST(bytes_for(path) == 0);

  const auto modified = std::filesystem::last_write_time(path);
  troupe::write_all(troupe::open_file(path, O_WRONLY).get(), "b", path);
  std::filesystem::last_write_time(path, modified);
  BOOST_TEST(bytes_for(path) == large);
  BOOST_TEST(bytes_for(path) == 0);

  options.user = "bo@lab";
  BOOST_TEST(bytes_for(path) == large);
}

BOOST_AUTO_TEST_CASE(a_small_file_comes_with_the_first_stream) {
  feeder shadow(*this, account);
  offer(shadow, write("data", 'a', smallest_offer_bytes - 1));
  shadow.keeper.expect<job_started>();
}

BOOST_AUTO_TEST_CASE(jobs_that_start_together_share_one_transfer) {
  const std::string path = write("data", 'a');
  std::deque<feeder> shadows;
  while (shadows.size() < 24) offer(shadows.emplace_back(*this, account), path);
  std::int64_t sent = 0;
  for (feeder& each : shadows) sent += each.finish();
  BOOST_TEST(sent == large);
}

BOOST_AUTO_TEST_CASE(another_keeper_takes_over_from_a_filler_that_dies) {
  const std::string path = write("data", 'a');
  feeder filler(*this, account);
  filler.keeper.start(shell("echo $$ > " + signals.path() + "; exec sleep 1000"));
  const watched_process keeper = signals.read_process().parent();
  filler.keeper.send(stop_job{});
  filler.keeper.expect<job_ended>();
  offer(filler, path);
  filler.keeper.send(feed_input{filler.wanted(filler.keeper.expect<want_inputs>()).next()});
  filler.keeper.expect<input_taken>();

  feeder waiter(*this, account);
  offer(waiter, path);
  keeper.signal(SIGKILL);
  BOOST_TEST(waiter.finish() == large);
  BOOST_TEST(bytes_for(path) == 0);
}

BOOST_AUTO_TEST_CASE(a_file_that_changes_after_its_offer_is_not_kept) {
  const std::string path = write("data", 'a');
  feeder shadow(*this, account);
  offer(shadow, path);
  write("data", 'b', large - 1);
  BOOST_TEST(shadow.finish() == large - 1);
  BOOST_TEST(listing(execute + "/input-cache") == "tally");
}

BOOST_AUTO_TEST_CASE(the_least_recently_used_file_makes_room) {
  options.cache_bytes = 5 * large / 2;
  const std::string first = write("first", '1');
  const std::string second = write("second", '2');
  for (const auto& path : {first, second, first, write("third", '3')}) bytes_for(path);
  BOOST_TEST(bytes_for(first) == 0);
  BOOST_TEST(bytes_for(second) == large);
  const std::string huge = write("huge", 'x', 3 * large);
  for (int time = 0; time < 2; ++time) BOOST_TEST(bytes_for(huge) == 3 * large);
  BOOST_TEST(bytes_for(first) == 0);

  remove_leftovers(execute);
  BOOST_TEST(bytes_for(first) == large);
}

BOOST_AUTO_TEST_CASE(a_folder_of_many_large_files_and_a_name_used_twice) {
  for (int number = 0; number < 70; ++number)
    write("set/" + std::to_string(number), 'a', smallest_offer_bytes);
  const std::vector<input_file> files{
      {folder / "set", "set"}, {write("early", 'e'), "twice"}, {write("late", 'l', 1), "twice"}};
  feeder shadow(*this, account);
  for (const std::int64_t expected : {70 * smallest_offer_bytes + 1, std::int64_t{1}}) {
    shadow.offer(files, options, "test $(cat twice) = l -a $(cat set/* | wc -c) = $((70 * 65536))");
    BOOST_TEST(shadow.finish() == expected);
  }
}

BOOST_AUTO_TEST_CASE(no_job_can_read_the_cache, *boost::unit_test::precondition(has_root)) {
  feeder shadow(*this, account);
  shadow.offer({{write("data", 'a'), "data"}}, options,
               "ls " + execute + "/input-cache 2>&1 | grep 'Permission denied'");
  shadow.finish();
}

BOOST_AUTO_TEST_SUITE_END()
