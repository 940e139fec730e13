// Outputs that go to URLs, file URLs and plugins.
#include <fmt/format.h>

#include "runtime/system/web_url.hpp"
#include "tests/system/checks.hpp"
#include "tests/transfer/web_server.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

/// Keeps `shelf://NAME` in the folder `shelf` beside its log, and has a fault for some names.
std::string shelf_plugin(const std::filesystem::path& folder) {
  return fmt::format(R"sh(#!/bin/sh
home='{}'
if [ "$1" = -classad ]; then
  printf '%s\n' 'MultipleFileSupport = true' 'PluginType = "FileTransfer"' 'SupportedMethods = "Shelf,rack"' \
    'StartdAttrs = "ShelfSize"' 'ShelfSize = 7'
  exit
fi
echo "$1 $3 $5" >> $home/calls
while read -r ad; do
  url=$(echo "$ad" | sed 's/.*Url = "\([^"]*\)".*/\1/'); file=$(echo "$ad" | sed 's/.*LocalFileName = "\([^"]*\)".*/\1/')
  case $url in
    *denied*) echo "[ TransferSuccess = false; TransferUrl = \"$url\"; TransferError = \"$url refuses ${{url##*=}}\" ]" 1<> "$4"; exit 3;;
    *crash*) echo "no such module" >&2; exit 2;;
    *mute*) exit 0;;
    *stuck*) read line < $home/told & echo $! > $home/said; wait;;
  esac
  if [ "$5" = -upload ]; then cp "$file" "$home/shelf/${{url#*://}}"; else cp "$home/shelf/${{url#*://}}" "$file"; fi
  echo "[ TransferSuccess = true; TransferUrl = \"$url\"; TransferFileName = \"$file\" ]" >&3
done < "$2" 3<> "$4"
)sh",
                     folder.native());
}

/// A pool whose machine has that plugin, one of the oldest protocol and one that is missing.
struct plugin_pool {
  explicit plugin_pool(const std::string& knobs = "")
      : site({.knobs = fmt::format("FILETRANSFER_PLUGINS = {0}/shelf, {0}/missing, {0}/old\n{1}",
                                   (tools.folder()).native(), knobs)}) {}

  struct installed {
    installed() {
      holder.write("shelf", shelf_plugin(holder.folder() / "home"));
      holder.write("old",
                   "#!/bin/sh\n[ $1 != -classad ] || exec echo 'SupportedMethods = \"old\"'\necho $1 > $2\n");
      holder.write("home/shelf/dir/one", "1\n");
      holder.write("home/shelf/dir/two", "2\n");
    }
    std::filesystem::path folder() const { return holder.folder(); }
    /// Never started: it only provides a folder of the pool's user.
    pool holder{{.personal = true}};
  } tools;
  pool site;
};

}  // namespace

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

BOOST_FIXTURE_TEST_CASE(plugins_are_advertised_matched_and_called, plugin_pool) {
  const std::string stranded = site.submit("executable = /bin/true\ninput = s3://bucket/a");
  run_job(site,
          "transfer_input_files = shelf://dir/one, RACK://dir/two, old://dir/three\noutput_destination = "
          "shelf://dir",
          "cat one two three > all");
  BOOST_TEST(tools.holder.read("home/shelf/dir/all") == "1\n2\nold://dir/three\n");
  BOOST_TEST(tools.holder.read("home/calls") == "-infile -outfile \n-infile -outfile -upload\n");
  BOOST_TEST(site.attribute(stranded, "JobStatus") == "1");
  const auto machine = [&](const std::string& attribute) {
    return site.output("condor_status -const PartitionableSlot -af " + attribute);
  };
  BOOST_TEST(machine("HasFileTransferPluginMethods ShelfSize") == "file,http,https,old,rack,shelf 7\n");
  BOOST_TEST(holds(machine("FileTransferPluginErrors"), "/missing: No such file"));

  site.output("mkdir own && cat " + (tools.folder() / "shelf").native() + " > own/plugin");
  run_job(site, "transfer_plugins = mine, s3 = own/plugin\ninput = mine://dir/two\noutput = out", "cat");
  BOOST_TEST(site.read("out") == "2\n");
  BOOST_TEST(!site.exists("plugin"));
}

BOOST_AUTO_TEST_CASE(a_plugin_that_fails_holds_the_job_and_leaves_no_process) {
  plugin_pool here;
  const auto expect_hold = [&](const std::string& name, const char* cause, const char* subcode) {
    const std::string job =
        here.site.submit("executable = /bin/true\ninput = shelf://dir/" + name + "?key=secret");
    const std::string reason = here.site.await_end(job).reason;
    BOOST_TEST(holds(reason, "cannot fetch shelf://dir/" + name + ": the plugin shelf " + cause));
    BOOST_TEST(!holds(reason, "secret"));
    BOOST_TEST(here.site.attribute(job, "HoldReasonSubCode") == subcode);
  };
  expect_hold("denied", "says: shelf://dir/denied refuses", "3");
  expect_hold("crash", "exited with status 2: no such module", "2");
  expect_hold("mute", "reported success for only 0 of 1", "0");

  fifo said(here.tools.folder() / "home/said");
  const fifo told(here.tools.folder() / "home/told");
  const std::string job = here.site.submit("executable = /bin/true\ninput = shelf://dir/stuck");
  const process_handle grandchild(std::stoi(said.read_line()));
  here.site.output("condor_rm " + job);
  grandchild.await_end();
}

BOOST_FIXTURE_TEST_CASE(an_upload_starts_over_after_a_restart_and_the_job_does_not, plugin_pool) {
  fifo said(tools.folder() / "home/said");
  fifo told(tools.folder() / "home/told");
  const std::string job = site.submit("output = shelf://dir/stuck", "echo 1 | tee made");
  const process_handle first_try(std::stoi(said.read_line()));
  site.output("troupe restart");
  first_try.await_end();
  said.read_line();
  told.write_line("go");
  BOOST_TEST(site.await_end(job).event == "terminated");
  BOOST_TEST(tools.holder.read("home/shelf/dir/stuck") + site.read("made") == "1\n1\n");
  BOOST_TEST(site.attribute(job, "NumJobStarts") == "1");
}

BOOST_AUTO_TEST_CASE(a_plugin_has_a_lifetime) {
  plugin_pool here("MAX_FILE_TRANSFER_PLUGIN_LIFETIME = 1");
  const fifo told(here.tools.folder() / "home/told");
  const std::string job = here.site.submit("output = shelf://dir/stuck", "true");
  BOOST_TEST(holds(here.site.await_end(job).reason, "took more than 1 s"));
  BOOST_TEST(here.site.attribute(job, "HoldReasonSubCode") == "62");
}

BOOST_AUTO_TEST_SUITE_END()
