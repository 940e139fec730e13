// Outputs that go to URLs, and file URLs.
#include <fmt/format.h>

#include "runtime/system/web_url.hpp"
#include "tests/system/checks.hpp"
#include "tests/transfer/web_server.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(urls)

BOOST_AUTO_TEST_CASE(urls_are_joined_decoded_and_kept_secret) {
  BOOST_TEST(url_below("https://a/b?key=1", "c d/é") == "https://a/b/c%20d/%C3%A9?key=1");
  BOOST_TEST(url_below("s3://a/", "c d") == "s3://a/c d");
  BOOST_TEST(path_in_file_url(url_below("FILE://localhost/a%20b", "50%?")) == "/a b/50%?");
  for (const char* url : {"file://host/a", "file:///a%00", "http:///a"})
    BOOST_TEST(path_in_file_url(url).empty());
  const std::string url = "s3://ada:hunter2@host/a@b?sig=opensesame&v=1";
  BOOST_TEST(without_secrets_of(url, url + ": hunter2 and opensesame fail, v 1") ==
             "s3://host/a@b: ... and ... fail, v 1");
}

BOOST_AUTO_TEST_CASE(file_urls_are_read_and_written_by_the_machine) {
  pool site;
  site.write("far away/table", "1\n");
  const std::string far = "file://" + site.folder().native() + "/far%20away";
  run_job(site,
          fmt::format(
              "transfer_input_files = {0}/table\noutput_destination = {0}/new/place\noutput = {0}/new/place\n"
              "error = err\ntransfer_output_files = a, b, c, tree\n"
              "transfer_output_remaps = \"b = renamed/b; c = {1}/home\"",
              far, site.folder().native()),
          "cat table; echo warned >&2; mkdir -p tree/deep; for name in a b c 'tree/deep/d e'; do cp table "
          "\"$name\"; done");
  BOOST_TEST(site.output("cd far*/new/place && grep -r . | LC_ALL=C sort") ==
             "_condor_stdout:1\na:1\nrenamed/b:1\ntree/deep/d e:1\n");
  BOOST_TEST(site.read("err") + site.read("home") == "warned\n1\n");
  BOOST_TEST((!site.exists("a") && !site.exists("tree") && !site.exists("table")));

  const std::string job = site.submit("executable = /bin/true\ninput = " + far + "/absent");
  BOOST_TEST(holds(site.await_end(job).reason, "/absent: No such file"));
  BOOST_TEST(site.attribute(job, "HoldReasonCode") + site.attribute(job, "HoldReasonSubCode") == "132");
}

BOOST_AUTO_TEST_CASE(outputs_are_put_to_a_web_server) {
  web_server web({{"/out", web_server::reply(201, "stored")},
                  {"/old", web_server::reply(307, "", "Location: /new")},
                  {"/new", web_server::reply(204, "")},
                  {"/full", web_server::reply(507, "")},
                  {"/other", web_server::reply(303, "", "Location: /out")}});
  pool site;
  run_job(site,
          fmt::format("output = {0}\nerror = {0}\ntransfer_output_remaps = \"a = {1}\"", web.url("/out"),
                      web.url("/old?key=1")),
          "echo 1; echo 2 >&2; echo 3 > a; echo 4 > b");
  BOOST_TEST(web.uploads() == "/out 1\n2\n/old?key=1 3\n/new 3\n");
  BOOST_TEST((site.exists("b") && !site.exists("a")));

  const auto expect_hold = [&](const std::string& path, const char* script, const char* cause) {
    const std::string job =
        site.submit(fmt::format("error = err\ntransfer_output_files = a, c\ntransfer_output_remaps = \"a = "
                                "http://ada:secret@{}{}?key=secret\"",
                                web.host(), path),
                    fmt::format("echo {} >&2; touch c; {}", path, script));
    const std::string reason = site.await_end(job).reason;
    BOOST_TEST(holds(reason, "cannot send a to " + web.url(path) + ": "));
    BOOST_TEST(holds(reason, cause));
    BOOST_TEST(!holds(reason, "secret"));
    BOOST_TEST(site.attribute(job, "HoldReasonCode") == "12");
    BOOST_TEST(site.read("err") == path + '\n');
    BOOST_TEST(!site.exists("c"));
  };
  expect_hold("/full", "touch a", "status 507");
  expect_hold("/other", "touch a", "status 303");
  expect_hold("/out", "true", "No such file");
}

BOOST_AUTO_TEST_CASE(a_removal_interrupts_an_upload) {
  web_server web({});
  pool site({.knobs = "URL_TRANSFER_TIMEOUT = 1000"});
  const std::string job = site.submit("output = " + web.url("/slow"), "echo 1");
  BOOST_REQUIRE(web.await_waiter());
  site.output("condor_rm " + job);
  BOOST_TEST(web.await_hang_up());
  BOOST_TEST(site.await_end(job).event == "removed");
}

BOOST_AUTO_TEST_SUITE_END()
