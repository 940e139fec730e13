#include <boost/test/unit_test.hpp>
#include <filesystem>

#include "cli/spooling/layout.hpp"
#include "runtime/process/files/spool_messages.hpp"
#include "runtime/process/files/spool_work.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/system/file.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe {
namespace {

using cli::spooling::layout;

template <class Request>
typename Request::answer run_errand(const Request& request) {
  return decode<typename Request::answer>(process::run_spool_errand(process::to_errand(request)));
}

std::string results_in(const std::string& spool) {
  std::string names;
  for (const auto& each : run_errand(process::list_spool{spool}).entries) {
    if (each.is_result) names += each.name + ';';
  }
  return names;
}

BOOST_AUTO_TEST_SUITE(spooling)

BOOST_AUTO_TEST_CASE(an_upload_is_no_result_in_a_copy_of_its_spool_until_it_changes) {
  const testing::scratch_folder folder;
  const std::string first = folder / "first";
  const std::string copy = folder / "copy";
  std::filesystem::create_directory(first);
  for (const char* name : {"kept", " odd\nname", "deep/changed"})
    run_errand(process::store_piece{.spool = first, .name = name, .bytes = "abc"});
  std::filesystem::copy(first, copy, std::filesystem::copy_options::recursive);
  replace_file(copy + "/deep/changed", "xyz");
  for (const char* name : {"/kept", "/deep/changed"})
    std::filesystem::last_write_time(copy + name, std::filesystem::file_time_type());
  BOOST_TEST(results_in(first).empty());
  BOOST_TEST(results_in(copy) == "deep/changed;");
}

BOOST_AUTO_TEST_CASE(a_spool_that_has_changed_lately_is_not_emptied) {
  const testing::scratch_folder folder;
  const std::string spool = folder.path();
  run_errand(process::store_piece{.spool = spool, .name = "a/b", .bytes = "abc"});
  BOOST_TEST(!run_errand(process::empty_spool{spool, 1'000'000}).is_empty);
  BOOST_TEST(run_errand(process::read_piece{spool, "a/b", -2, 10}).bytes == "bc");
  BOOST_TEST(run_errand(process::empty_spool{spool}).is_empty);
  BOOST_TEST(std::filesystem::is_empty(spool));
}

BOOST_AUTO_TEST_CASE(every_output_finds_its_way_into_the_spool_and_home) {
  const auto tidy = [](const std::string& path) { return std::filesystem::path(path).lexically_normal(); };
  for (const std::string home : {"/", "/home/ada"}) {
    const layout places(home, "/spool/0f");
    for (const char* iwd : {"/", "/home", "/home/ada", "/home/ada/run/", "/home/adam", "/home/ada/../bo"}) {
      for (const char* out : {"o", "./a/o", "../o", "a/../../o", "/o", "/home/ada/o",
                              "/home/ada/_elsewhere/o", "_elsewhere/o", "a;b=c/o"}) {
        BOOST_TEST_INFO_SCOPE(home << ' ' << iwd << ' ' << out);
        const classad::ad before{{"Iwd", iwd}, {"Out", out}};
        submit::submission cluster{.cluster_ad = {{"Iwd", "/first"}, {"Out", "first"}}, .jobs = {{}, before}};
        places.move_in(cluster, false);
        classad::ad job = cluster.jobs[1];
        job.set_parent(std::make_shared<classad::ad>(cluster.cluster_ad));
        const auto name = cli::spooling::name_in_spool("0f", submit::file_of(job, "Out"));
        BOOST_TEST_REQUIRE(name.has_value());
        BOOST_TEST(layout::of(job)->local_path(*name) == tidy(submit::file_of(before, "Out")));
        BOOST_TEST(tidy(submit::file_of(places.at_home(job), "Out")) == tidy(submit::file_of(before, "Out")));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(what_is_not_transferred_stays_as_it_is) {
  submit::submission cluster{.cluster_ad = {{"Iwd", "/w"},
                                            {"Cmd", "/bin/sh"},
                                            {"TransferExecutable", false},
                                            {"In", "/dev/null"},
                                            {"UserLog", "log"},
                                            {"TransferInput", "https://example.org/a,d/,/w,../x"}},
                             .jobs = {{}}};
  const auto contents = layout("/w", "/spool/0f").move_in(cluster, true);
  const auto text = [&](const char* name) { return cluster.cluster_ad.string(name).value(); };
  BOOST_TEST(text("Cmd") == "/bin/sh");
  BOOST_TEST(text("In") == "/dev/null");
  BOOST_TEST(text("UserLog") == "/w/log");
  BOOST_TEST(text("TransferInput") ==
             "https://example.org/a,d/,/spool/0f/_elsewhere/w,/spool/0f/_elsewhere/x");
  BOOST_TEST(contents.inputs.size() == 3U);
  BOOST_TEST(cluster.jobs.front().empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace troupe
